#include "changes/verify.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/pattern.h"
#include "base/schema.h"
#include "changes/item.h"
#include "changes/state.h"
#include "changes/styles_report.h"
#include "content/markup.h"

namespace platen::changes {
namespace {

bool same_scalar(const Json& stored, const Json& sent, std::string_view field) {
  // Elsewhere "1.0" and "1.00" are two texts.
  static const Pattern amount("(price|total|amount|weight|length|width|height)$");
  static const Pattern decimal(R"(-?\d{0,15}\.?\d{1,15})");
  const std::string one = text_of(sent);
  const std::string other = text_of(stored);
  if (sent.is_bool() || stored.is_bool()) {
    const auto truth = [](const std::string& text) { return !contains({"", "0", "false"}, text); };
    return truth(one) == truth(other);
  }
  const bool numeric = sent.is_number() || stored.is_number() || amount.occurs_in(field);
  if (numeric && decimal.matches(one) && decimal.matches(other)) return std::stold(one) == std::stold(other);
  return content::same_markup(one, other);
}

/// Whether some entry of a list holds this one. Entries are often sent in part, or with hints such as an
/// image's `src`, so only shared keys count.
bool has_entry(const Array& stored, const Json& sent) {
  return std::ranges::any_of(stored, [&](const Json& entry) {
    if (!sent.is_object()) return holds(entry, sent);
    Object shared = pick(sent.get_object(), keys_of(members_of(entry)));
    if (id_in(sent) == 0) shared.erase("id");
    return holds(entry, shared);
  });
}

bool same_date(const std::string& field, const std::string& sent, const Object& stored) {
  static const Pattern has_zone(R"(:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)$)");
  const bool in_utc = has_zone.occurs_in(sent) && !field.ends_with("_gmt");
  const std::string kept = text_of(at(stored, in_utc ? field + "_gmt" : field));
  const auto one = parse_date(sent);
  const auto other = parse_date(kept);
  return kept.starts_with(sent) || (one && other && *one / 1000 == *other / 1000);
}

/// An entry that tells WooCommerce to remove a line, or all brands.
bool is_removal(const Json& entry) {
  const Object& parts = members_of(entry);
  return at(parts, "quantity") == 0 || (parts.size() == 1 && at(parts, "id") == 0) ||
         std::ranges::any_of(parts, [](const auto& part) { return part.value().is_null(); });
}

/// WordPress marks every link in a comment.
std::string without_link_labels(std::string comment) {
  for (const char* label : {R"( rel="nofollow ugc")", R"( rel="ugc")"}) {
    comment = replace_all(comment, label, "");
  }
  return comment;
}

std::string shown(const Json& value) {
  return shorten(dump(value), 200);
}

class Verifier {
 public:
  Verifier(const Kind& kind, const Object& stored) : kind_(kind), stored_(stored) {}

  void check_field(const std::string& field, const Json& sent) {
    const Json& kept = at(stored_, field);
    const std::string text = text_of(sent);
    if (field.starts_with("date") && !text.empty() && same_date(field, text, stored_)) return;
    if (field == "slug" &&
        (text.empty() || http::percent_decode(text) == http::percent_decode(text_of(kept)))) {
      return;
    }
    if (field == "status" && text == "approve" && kept == "approved") return;
    if (kind_.name == "comment" && field == "content" &&
        content::same_markup(without_link_labels(text), without_link_labels(text_of(kept)))) {
      return;
    }
    // WooCommerce shows this one only with paragraph tags added.
    if (kind_.name == "variation" && field == "description" &&
        content::plain_text(text) == content::plain_text(text_of(kept))) {
      return;
    }
    check(field, sent, kept);
  }

  void report(const std::string& path, const std::string& reason) {
    found_.emplace_back(Object{{"path", path}, {"reason", reason}});
  }

  Array found() && { return std::move(found_); }

 private:
  void check(const std::string& path, const Json& sent, const Json& kept) {
    if (sent.is_null()) return;  // A null resets a field to a default that only the site knows.
    if (sent.is_object() && (kept.is_object() || is_blank(kept))) {
      for (const auto& [key, value] : sent.get_object()) check_member(path, key, value, kept);
    } else if (sent.is_array() && kept.is_array()) {
      check_list(path, sent.get_array(), kept.get_array());
    } else if (!holds(kept, sent, path)) {
      report(path, why_changed(path, sent, kept));
    }
  }

  void check_member(const std::string& parent, const std::string& key, const Json& sent, const Json& kept) {
    const std::string path = parent + "." + key;
    if (members_of(kept).contains(key)) {
      check(path, sent, at(kept, key));
    } else if (parent == "meta" && !sent.is_null()) {
      report(path,
             "Not stored: the key is not registered for REST. Register it with register_meta() and "
             "show_in_rest.");
    } else if (!is_blank(sent) && !(key == "id" && sent == 0)) {
      report(path, "Not stored.");
    }
  }

  void check_list(const std::string& path, Array sent, const Array& kept) {
    sent.erase(std::remove_if(sent.begin(), sent.end(), is_removal), sent.end());
    Array missing;
    Array added;
    std::ranges::copy_if(sent, std::back_inserter(missing),
                         [&](const Json& entry) { return !has_entry(kept, entry); });
    std::ranges::copy_if(kept, std::back_inserter(added), [](const Json& entry) { return !is_blank(entry); });
    if (!missing.empty()) {
      report(path,
             fmt::format("Left out {}, as unknown or not allowed; stored {}.", shown(missing), shown(kept)));
    } else if (added.size() > sent.size() && !is_order_lines(path)) {
      report(path, fmt::format("Stored as {}.", shown(kept)));
    }
  }

  static std::string why_changed(const std::string& path, const Json& sent, const Json& kept) {
    const std::string stored_as = fmt::format("Stored as {}", shown(kept));
    if (path == "slug") return stored_as + ": the slug was taken, or had to be cleaned.";
    if (path == "status" && kept == "future") {
      return stored_as + ": its date is later than now, so it is scheduled.";
    }
    if (path == "sale_price" && is_blank(kept)) {
      return "Dropped: a sale price must be below the regular price.";
    }
    const std::string text = text_of(sent);
    if (kept.is_string() && (contains(text, "<") || text.size() > 200)) {
      return content::markup_difference(text, text_of(kept));
    }
    return stored_as + ".";
  }

  const Kind& kind_;
  const Object& stored_;
  Array found_;
};

}  // namespace

bool holds(const Json& stored, const Json& sent, std::string_view field) {
  if (stored == sent || (is_blank(stored) && is_blank(sent))) return true;
  if (sent.is_object()) {
    return (stored.is_object() || is_blank(stored)) &&
           std::ranges::all_of(sent.get_object(), [&](const auto& member) {
             return holds(at(stored, member.key()), member.value(), member.key());
           });
  }
  if (sent.is_array()) {
    return stored.is_array() && stored.get_array().size() == sent.get_array().size() &&
           std::ranges::all_of(sent.get_array(),
                               [&](const Json& entry) { return has_entry(stored.get_array(), entry); });
  }
  return stored.is_primitive() && same_scalar(stored, sent, field);
}

Array find_not_applied(const Kind& kind, const Object& sent, const Object& stored,
                       const std::optional<Object>& accepted) {
  Verifier verifier(kind, stored);
  Array styles;
  for (const auto& [name, given] : sent) {
    const std::string field = name;
    // An item that is sent back as it was read has these too.
    if (is_steering(field) || contains({"_links", "modified", "modified_gmt"}, field)) continue;
    const bool takes_it = accepted && accepted->contains(field);
    Json value = given;
    if (takes_it && value.is_primitive()) coerce(at(*accepted, field), value);

    if (kind.name == "global styles" && (field == "settings" || field == "styles")) {
      const auto report = report_styles({{field, value}}, stored, nullptr);
      styles.insert(styles.end(), report.not_applied.begin(), report.not_applied.end());
    } else if (stored.contains(field)) {
      verifier.check_field(field, value);
    } else if (!takes_it && field != "password" && kind.name != "other") {
      const Strings near = nearest(field, keys_of(accepted.value_or(stored)), 1);
      verifier.report(field, "Ignored: there is no such field here." +
                                 (near.empty() ? "" : " Did you mean " + near[0] + "?"));
    }
  }
  Array found = std::move(verifier).found();
  found.insert(found.end(), styles.begin(), styles.end());
  return found;
}

}  // namespace platen::changes
