#include "changes/state.h"

#include <map>

#include "base/pattern.h"
#include "base/secrets.h"
#include "content/markup.h"

namespace platen::changes {
namespace {

bool is_shop(const Kind& kind) {
  return contains({"product", "variation", "product term", "order"}, kind.name);
}

/// What can be written of the entries in WooCommerce's lists.
const std::map<std::string, Strings, std::less<>>& writable_parts() {
  static const std::map<std::string, Strings, std::less<>> parts{
      {"categories", {"id"}},
      {"tags", {"id"}},
      {"brands", {"id"}},
      {"image", {"id"}},
      {"images", {"id", "name", "alt"}},
      {"line_items",
       {"id", "product_id", "variation_id", "name", "quantity", "tax_class", "subtotal", "total",
        "meta_data"}},
      {"shipping_lines", {"id", "method_id", "method_title", "instance_id", "total", "meta_data"}},
      {"fee_lines", {"id", "name", "tax_class", "tax_status", "total", "meta_data"}},
      {"coupon_lines", {"code"}}};
  return parts;
}

void reduce_shop_field(std::string_view field, Json& value) {
  if (field == "meta_data" && value.is_array()) {
    Object by_key;
    for (const Json& entry : value.get_array()) by_key[text_of(at(entry, "key"))] = at(entry, "value");
    by_key.erase("_reduced_stock");  // WooCommerce's own count, which it must keep itself.
    value = std::move(by_key);
  }
  const auto parts = writable_parts().find(field);
  if (parts == writable_parts().end()) return;
  if (value.is_object()) value = pick(value.get_object(), parts->second);
  if (!value.is_array()) return;
  for (Json& entry : value.get_array()) {
    entry = pick(members_of(entry), parts->second);
    if (Json* meta = entry.get_object().if_contains("meta_data")) reduce_shop_field("meta_data", *meta);
  }
}

void hide(Json& value) {
  static const Pattern password(R"(passw(or)?d|passphrase|(^|[_-])(pass|pwd|secret|secret_?key)$)");
  if (auto* items = value.if_array()) std::ranges::for_each(*items, hide);
  if (!value.is_object()) return;
  for (auto& member : value.get_object()) {
    const bool secret =
        !is_blank(member.value()) && !member.value().is_bool() && password.occurs_in(member.key());
    if (secret) member.value() = hidden;
    hide(member.value());
  }
}

/// Only the keys that differ, since the site leaves the others alone. A null removes one.
Object changed_members(const Object& wanted, const Object& current) {
  Object changed;
  for (const auto& key : united(keys_of(wanted), keys_of(current))) {
    if (at(wanted, key) != at(current, key)) changed[key] = at(wanted, key);
  }
  return changed;
}

Array meta_entries(const Object& by_key) {
  Array entries;
  for (const auto& [key, value] : by_key) entries.emplace_back(Object{{"key", key}, {"value", value}});
  return entries;
}

/// WooCommerce changes a line that has an id, adds one that has none, and removes one given a null.
Array lines_for(std::string_view field, const Array& wanted, Array current) {
  const auto without_id = [](Object line) {
    line.erase("id");
    return line;
  };
  Array lines;
  for (const Json& line : wanted) {
    const auto kept = std::ranges::find_if(current, [&](const Json& present) {
      return id_in(present) == id_in(line) || without_id(members_of(present)) == without_id(members_of(line));
    });
    Object sent = without_id(members_of(line));
    const Object kept_meta = kept == current.end() ? Object() : members_of(at(*kept, "meta_data"));
    sent["meta_data"] = meta_entries(changed_members(members_of(at(line, "meta_data")), kept_meta));
    if (kept != current.end()) {
      sent["id"] = id_in(*kept);
      current.erase(kept);
    }
    lines.emplace_back(std::move(sent));
  }
  for (const Json& surplus : current) {
    Object removal{{"id", id_in(surplus)}};
    if (field == "line_items") removal["quantity"] = 0;
    if (field != "line_items") removal[writable_parts().find(field)->second[1]] = nullptr;
    lines.emplace_back(std::move(removal));
  }
  return lines;
}

Json shop_value_for(std::string_view field, const Json& wanted, const Json& current) {
  if (is_order_lines(field)) return lines_for(field, items_of(wanted), items_of(current));
  if (field == "meta_data") return meta_entries(members_of(wanted));
  // WooCommerce ignores an empty list of brands and a null, and has other ways to say "none".
  if (field == "brands" && is_blank(wanted)) return Array(1, Object{{"id", 0}});
  if (field == "image" && wanted.is_null()) return Object{{"id", 0}};
  if (field.starts_with("date_") && wanted.is_null()) return "";
  Json value = wanted;
  if (field == "billing" && at(value, "email") == "") value.at("email") = nullptr;
  if (field == "images" && value.is_array()) {
    for (Json& image : value.get_array()) {
      if (at(image, "alt") == "") image.get_object().erase("alt");
    }
  }
  return value;
}

}  // namespace

Object plain_fields(const Kind& kind, Object fields) {
  for (auto& field : fields) {
    if (kind.name != "settings" && at(field.value(), "raw").is_string()) {
      field.value() = Json(at(field.value(), "raw"));
    }
    if (is_shop(kind)) reduce_shop_field(field.key(), field.value());
  }
  return fields;
}

Object hide_passwords(Object fields) {
  Json value = std::move(fields);
  hide(value);
  return std::move(value.get_object());
}

bool holds_hidden(const Json& value) {
  return (value.is_string() && std::string_view(value.get_string()) == hidden) ||
         std::ranges::any_of(items_of(value), holds_hidden) ||
         std::ranges::any_of(members_of(value),
                             [](const auto& member) { return holds_hidden(member.value()); });
}

void reveal(Json& value, const Json& open) {
  if (auto* members = value.if_object()) {
    for (auto& member : *members) reveal(member.value(), at(open, member.key()));
  } else if (holds_hidden(value)) {
    value = open;
  }
}

Object state_of(const Kind& kind, const Json& item, const Strings& editable) {
  return hide_passwords(open_state_of(kind, item, editable));
}

Object open_state_of(const Kind& kind, const Json& item, const Strings& editable) {
  Object fields = editable.empty() ? members_of(item) : pick(members_of(item), editable);
  fields.erase("_links");
  // These follow from other things: a product's variations, and a link's own id.
  if (kind.name == "product" && at(fields, "type") == "variable") fields.erase("stock_status");
  if (kind.name == "menu item" && at(fields, "type") == "custom") fields.erase("object_id");
  return plain_fields(kind, std::move(fields));
}

std::string version_of(const Object& state) {
  Strings keys = keys_of(state);
  std::ranges::sort(keys);
  return hash_of(dump(pick(state, keys))).substr(0, 10);
}

std::string title_of(const Object& state) {
  for (const char* field : {"title", "name", "username"}) {
    const std::string text = text_of(at(state, field));
    if (!text.empty()) return shorten(content::plain_text(text), 80);
  }
  return {};
}

Object body_for(const Kind& kind, Object wanted, const Object& current) {
  if (is_shop(kind) && at(current, "status") == "trash" && wanted.contains("status")) {
    // Left behind, the time of trashing would get the item purged early if it were trashed again.
    Object meta = members_of(at(wanted.contains("meta_data") ? wanted : current, "meta_data"));
    for (const auto& key : keys_of(meta)) {
      if (key.starts_with("_wp_trash_meta_") || key == "_wp_desired_post_slug") meta.erase(key);
    }
    wanted["meta_data"] = std::move(meta);
  }
  Object body;
  for (const auto& [field, value] : wanted) {
    const Json& present = at(current, field);
    Json sent = value;
    if (!replaces_objects_whole(kind) && present.is_object() && field != "image" && value.is_structured()) {
      sent = changed_members(members_of(value), present.get_object());
    }
    // wp-admin gives a menu's first item the place 0, which REST does not take.
    if (kind.name == "menu item" && field == "menu_order" && value == 0) sent = 1;
    body[field] = is_shop(kind) ? shop_value_for(field, sent, present) : sent;
  }
  return body;
}

bool replaces_objects_whole(const Kind& kind) {
  return kind.name == "global styles" || kind.name == "settings";
}

bool is_order_lines(std::string_view field) {
  return field == "line_items" || field == "shipping_lines" || field == "fee_lines";
}

const Strings& moved_by_status() {
  static const Strings fields{"status", "slug", "date", "date_gmt", "sticky"};
  return fields;
}

bool is_floating_date(std::string_view field) {
  return field == "date" || field == "date_gmt" || field == "date_created" || field == "date_created_gmt";
}

std::int64_t id_in(const Json& reference) {
  return integer_of(reference.is_object() ? at(reference, "id") : reference).value_or(0);
}

}  // namespace platen::changes
