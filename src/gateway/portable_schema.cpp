#include "gateway/portable_schema.h"

#include "base/text.h"

namespace platen::gateway {
namespace {

std::string one_type(const Json& schema) {
  static const Strings types{"string", "integer", "number", "boolean", "array", "object"};
  for (const auto& type : united({text_of(at(schema, "type"))}, texts_of(at(schema, "type")))) {
    if (contains(types, type)) return type;
  }
  for (const char* keyword : {"oneOf", "anyOf", "allOf"}) {
    if (!items_of(at(schema, keyword)).empty()) return one_type(items_of(at(schema, keyword)).front());
  }
  if (!at(schema, "properties").is_null()) return "object";
  return at(schema, "items").is_null() ? "string" : "array";
}

void add_properties(const Json& schema, Object& portable) {
  Object properties;
  Strings required;
  for (const auto& [name, property] : members_of(at(schema, "properties"))) {
    if (is_true(at(property, "readonly"))) continue;
    properties[name] = portable_schema(property);
    // WordPress marks the property itself, as draft 3 of JSON Schema did.
    if (is_true(at(property, "required")) || contains(texts_of(at(schema, "required")), name)) {
      required.emplace_back(name);
    }
  }
  portable["properties"] = std::move(properties);
  if (!required.empty()) portable["required"] = array_of(required);
  if (at(schema, "additionalProperties") == false) portable["additionalProperties"] = false;
}

}  // namespace

Object portable_schema(const Json& schema) {
  const std::string type = one_type(schema);
  Object portable{{"type", type}};
  if (at(schema, "description").is_string()) portable["description"] = at(schema, "description");
  if (type == "object") add_properties(schema, portable);
  if (type == "array") portable["items"] = portable_schema(at(schema, "items"));
  if (type == "string") {
    Strings choices = united({}, texts_of(at(schema, "enum")));
    std::erase(choices, "");
    if (!choices.empty()) portable["enum"] = array_of(choices);
    if (at(schema, "pattern").is_string()) portable["pattern"] = at(schema, "pattern");
  }
  for (const char* bound : {"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"}) {
    if (at(schema, bound).is_number()) portable[bound] = at(schema, bound);
  }
  if (is_true(at(schema, "uniqueItems"))) portable["uniqueItems"] = true;
  if (const Json& preset = at(schema, "default"); preset.is_primitive() && !is_blank(preset)) {
    portable["default"] = preset;
  }
  return portable;
}

}  // namespace platen::gateway
