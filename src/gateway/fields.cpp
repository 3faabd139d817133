#include "gateway/fields.h"

namespace platen::gateway {

Strings take_fields(Object& input) {
  const Json& given = at(input, "_fields");
  Strings fields = given.is_array() ? texts_of(given) : split(text_of(given), ", ");
  input.erase("_fields");
  return fields;
}

Json select_fields(const Json& value, const Strings& fields) {
  if (contains(fields, "*") || value.is_primitive()) return value;
  if (value.is_array()) {
    Array rows;
    for (const Json& row : value.get_array()) rows.push_back(select_fields(row, fields));
    return rows;
  }
  Object selected;
  for (const auto& field : fields) {
    const std::string name = field.substr(0, field.find('.'));
    const Json* member = value.get_object().if_contains(name);
    if (member == nullptr || selected.contains(name)) continue;
    Strings parts;
    for (const auto& other : fields) {
      if (other.starts_with(name + ".")) parts.push_back(other.substr(name.size() + 1));
    }
    selected[name] = contains(fields, name) ? *member : select_fields(*member, parts);
  }
  return selected;
}

void drop_links(Json& value) {
  if (auto* items = value.if_array()) std::ranges::for_each(*items, drop_links);
  if (!value.is_object()) return;
  Object kept;
  for (auto& member : value.get_object()) {
    if (member.key() == "_links") continue;
    drop_links(member.value());
    kept[member.key()] = std::move(member.value());
  }
  value = std::move(kept);
}

void drop_rendered(Object& item) {
  for (auto& field : item) {
    if (field.key() != "title" && at(field.value(), "raw").is_string()) {
      field.value() = pick(field.value().get_object(), {"raw"});
    }
  }
}

}  // namespace platen::gateway
