#include "changes/revert.h"

#include <fmt/format.h>

#include <map>

#include "base/pattern.h"
#include "base/secrets.h"
#include "changes/state.h"
#include "changes/verify.h"

namespace platen::changes {
namespace {

/// Whether two stored values mean the same. Saving a value again may change its bytes, and the ids of lines.
bool equivalent(std::string_view field, Json one, Json other) {
  for (Json* value : {&one, &other}) {
    if (!is_order_lines(field) || !value->is_array()) continue;
    for (Json& line : value->get_array()) line.as_object().erase("id");
  }
  return holds(one, other, field) && holds(other, one, field);
}

bool is_tree(const Json& value) {
  return value.is_object() || value.is_null() || value == Array();
}

Json revert_value(const std::string& path, const Json& before, const Json& after, const Json& current,
                  Strings& conflicts) {
  if (before == after || current == before) return current;
  if (is_tree(before) && is_tree(after) && is_tree(current) && (before.is_object() || after.is_object()) &&
      path != "image") {
    Object result = members_of(current);
    for (const auto& key : united(keys_of(members_of(before)), keys_of(members_of(after)))) {
      Json value = revert_value(fmt::format("{}.{}", path, key), at(before, key), at(after, key),
                                at(current, key), conflicts);
      const bool was_absent = !members_of(before).contains(key) && is_blank(value);
      result[key] = std::move(value);
      if (was_absent) result.erase(key);
    }
    return result.empty() && before.is_null() ? Json() : Json(result);
  }
  if (holds_hidden(before)) return current;
  const bool follows_clock = is_floating_date(path) && after.is_null();
  if (!follows_clock && !equivalent(path, after, current)) conflicts.push_back(path);
  return before;
}

bool has_reference(const Json& list, const Json& reference) {
  return std::ranges::any_of(items_of(list), [&](const Json& entry) { return entry == reference; });
}

void drop_blanks(Object& fields) {
  for (const auto& key : keys_of(fields)) {
    if (auto* members = fields[key].if_object()) drop_blanks(*members);
    if (is_blank(fields[key]) || holds_hidden(fields[key])) fields.erase(key);
  }
}

/// The family of the ids that a field holds, or "".
std::string family_in(const Kind& kind, std::string_view field, const Object& state) {
  static const std::map<std::string_view, std::string> families{{"author", "user"},
                                                                {"customer_id", "user"},
                                                                {"featured_media", "post"},
                                                                {"post", "post"},
                                                                {"page_on_front", "post"},
                                                                {"page_for_posts", "post"},
                                                                {"site_logo", "post"},
                                                                {"site_icon", "post"},
                                                                {"image", "post"},
                                                                {"images", "post"},
                                                                {"upsell_ids", "post"},
                                                                {"cross_sell_ids", "post"},
                                                                {"grouped_products", "post"},
                                                                {"product_id", "post"},
                                                                {"variation_id", "post"},
                                                                {"default_category", "term"},
                                                                {"menus", "term"},
                                                                {"categories", "term"},
                                                                {"tags", "term"},
                                                                {"brands", "term"}};
  if (field == "parent") return kind.family;
  if (field == "object_id") return at(state, "type") == "taxonomy" ? "term" : "post";
  if (families.contains(field)) return families.at(field);
  // A custom taxonomy's field has a name of its own.
  const Array& list = items_of(at(state, field));
  return kind.name == "post" && !list.empty() && list.front().is_int64() ? "term" : "";
}

void update_ids(Json& value, const std::string& family, const PresentId& present_id) {
  if (auto* list = value.if_array()) {
    for (Json& entry : *list) update_ids(entry, family, present_id);
  } else if (id_in(value) != 0) {
    const auto id = present_id(family, id_in(value));
    (value.is_object() ? value.at("id") : value) = id;
  }
}

}  // namespace

Reversal revert(const Object& before, const Object& after, const Object& current) {
  Reversal reversal;
  for (const auto& field : keys_of(after)) {
    if (!current.contains(field)) continue;
    Json value =
        revert_value(field, at(before, field), at(after, field), at(current, field), reversal.conflicts);
    if (value != at(current, field)) reversal.wanted[field] = std::move(value);
  }
  return reversal;
}

Reversal relink(const Object& was, const Object& stale, const Object& left, const Object& current) {
  Reversal reversal;
  for (const auto& [field, earlier] : was) {
    const Json& present = at(current, field);
    Json value = earlier;
    if (earlier.is_array()) {
      Array terms;
      for (const Json& term : items_of(present)) {
        const bool stood_in = has_reference(at(left, field), term) && !has_reference(earlier, term);
        if (!stood_in) terms.push_back(term);
      }
      for (const Json& term : earlier.get_array()) {
        if (!has_reference(at(left, field), term) && !has_reference(terms, term)) terms.push_back(term);
      }
      value = std::move(terms);
    } else if (present != earlier && present != at(left, field) && present != at(stale, field)) {
      reversal.conflicts.emplace_back(field);
      continue;
    }
    if (value != present) reversal.wanted[field] = std::move(value);
  }
  return reversal;
}

Strings edited_since(const Object& created, const Object& current) {
  Strings fields;
  for (const auto& [field, value] : created) {
    // WordPress changes a draft's date and slug by itself.
    if (is_floating_date(field) || field == "slug" || !current.contains(field)) continue;
    if (!equivalent(field, value, at(current, field))) fields.emplace_back(field);
  }
  return fields;
}

Object fields_to_recreate(const Kind& kind, const Object& state) {
  Object fields = state;
  // Without its password a protected post would be open to all.
  const bool was_protected = holds_hidden(at(state, "password")) || holds_hidden(at(state, "post_password"));
  if (was_protected || at(state, "status") == "trash") {
    fields["status"] = kind.name == "order" ? "pending" : "draft";
  }
  if (kind.name == "comment" && at(state, "status") == "trash") fields["status"] = "hold";
  drop_blanks(fields);
  fields.erase("source");
  // WordPress gives 0 for "none" here, and does not take it.
  for (const char* field : {"author", "featured_media"}) {
    if (at(fields, field) == 0) fields.erase(field);
  }
  assign(fields, pick(state, {"roles"}));  // Even none, or the site would give its default role.
  if (fields.contains("slug")) fields["slug"] = replace_all(text_of(fields["slug"]), "__trashed", "");
  if (kind.name == "user") fields["password"] = random_token();
  return fields;
}

Object with_present_ids(const Kind& kind, Object state, const PresentId& present_id) {
  for (auto& field : state) {
    if (const auto family = family_in(kind, field.key(), state); !family.empty()) {
      update_ids(field.value(), family, present_id);
    }
    if (field.key() != "line_items" || !field.value().is_array()) continue;
    for (Json& line : field.value().get_array()) line = with_present_ids(kind, members_of(line), present_id);
  }
  return state;
}

Target with_present_ids(Target target, const PresentId& present_id) {
  static const Pattern variations(R"((.+/)(\d+)(/variations))");
  if (const auto id = parse_integer(target.item)) {
    target.item = std::to_string(present_id(target.kind->family, *id));
  }
  if (const auto parts = variations.groups(target.collection)) {
    target.collection = fmt::format("{}{}{}", (*parts)[0],
                                    present_id("post", parse_integer((*parts)[1]).value_or(0)), (*parts)[2]);
  }
  return target;
}

}  // namespace platen::changes
