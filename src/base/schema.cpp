#include "base/schema.h"

#include <fmt/format.h>
#include <valijson/adapters/boost_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include <cmath>

#include "base/pattern.h"
#include "base/text.h"

namespace platen {
namespace {

using Adapter = valijson::adapters::BoostJsonAdapter;

void coerce_text(const std::string& type, Json& value) {
  const std::string text = trim(value.get_string());
  auto parsed = try_parse_json(type == "boolean" ? lower(text) : text).value_or(nullptr);
  const bool fits = ((type == "integer" || type == "number") && parsed.is_number()) ||
                    (type == "boolean" && (parsed.is_bool() || text == "0" || text == "1")) ||
                    (type == "object" && parsed.is_object()) || (type == "array" && parsed.is_array());
  if (fits) {
    value = std::move(parsed);
  } else if (type == "array") {
    value = array_of(split(text, ","));
  }
}

/// valijson would run `pattern` with std::regex, which overflows the stack on long text.
Object without_patterns(Object schema) {
  schema.erase("pattern");
  if (auto* items = schema.if_contains("items")) *items = without_patterns(members_of(*items));
  if (auto* properties = schema.if_contains("properties")) {
    for (auto& property : properties->as_object()) {
      property.value() = without_patterns(property.value().as_object());
    }
  }
  return schema;
}

/// Why the first text in `value` that misses its pattern does so.
std::optional<std::string> missed_pattern(const Json& schema, const Json& value, const std::string& path) {
  const std::string pattern = text_of(at(schema, "pattern"));
  if (!pattern.empty() && value.is_string() && !Pattern("(?-i)" + pattern).occurs_in(value.get_string())) {
    return fmt::format("{} must match {}.", path, pattern);
  }
  for (const Json& item : items_of(schema.is_null() ? schema : value)) {
    if (auto fault = missed_pattern(at(schema, "items"), item, "Each of " + path)) return fault;
  }
  for (const auto& [name, property] : members_of(at(schema, "properties"))) {
    const Json& member = at(value, name);
    if (member.is_null()) continue;
    if (auto fault = missed_pattern(property, member, (path.empty() ? "" : path + ".") + std::string(name))) {
      return fault;
    }
  }
  return std::nullopt;
}

std::string broken_rule(const std::string& complaint, const Json& schema, const Json& value) {
  const auto rule = [&](std::string_view keyword) { return text_of(at(schema, keyword)); };
  if (contains(complaint, "'type'")) {
    return "must be of type " + rule("type") + join(texts_of(at(schema, "type")), " or ");
  }
  if (contains(complaint, "enum")) return "must be one of " + join(texts_of(at(schema, "enum")), ", ");
  if (contains(complaint, "no fewer than") && value.is_string()) {
    return fmt::format("must have at least {} character(s)", rule("minLength"));
  }
  if (contains(complaint, "no more than") && value.is_string()) {
    return fmt::format("must have at most {} characters", rule("maxLength"));
  }
  if (contains(complaint, "no fewer than")) {
    return fmt::format("must have at least {} item(s)", rule("minItems"));
  }
  if (contains(complaint, "no more than")) return fmt::format("must have at most {} items", rule("maxItems"));
  if (contains(complaint, "greater than")) return "must be at least " + rule("minimum");
  if (contains(complaint, "less than")) return "must be at most " + rule("maximum");
  if (contains(complaint, "uniqueness")) return "must not repeat an item";
  return "is not valid";
}

/// valijson's first complaint, in words that name the input and the rule.
std::string explain(const valijson::ValidationResults::Error& error, const Json& root, const Json& input) {
  const Json* schema = &root;
  const Json* value = &input;
  std::string path;
  for (auto step = error.context.begin() + 1; step != error.context.end(); ++step) {
    const std::string key = step->substr(1, step->size() - 2);
    if (value->is_array()) {
      schema = &at(*schema, "items");
      value = &value->at(static_cast<std::size_t>(parse_integer(key).value_or(0)));
      path += *step;
    } else {
      schema = &at(*schema, "properties", key);
      value = &at(*value, key);
      path += (path.empty() ? "" : ".") + key;
    }
  }
  if (value->is_object() && text_of(at(*schema, "type")) == "object") {
    const std::string prefix = path.empty() ? "" : path + ".";
    for (const auto& name : texts_of(at(*schema, "required"))) {
      if (!value->get_object().contains(name)) return fmt::format("{}{} is required.", prefix, name);
    }
    const Strings known = keys_of(members_of(at(*schema, "properties")));
    for (const auto& member : value->get_object()) {
      if (contains(known, member.key())) continue;
      return fmt::format("{}{} is not a known property (known: {}).", prefix, shorten(member.key(), 60),
                         join(known, ", "));
    }
  }
  return fmt::format("{} {}.", path, broken_rule(error.description, *schema, *value));
}

}  // namespace

void coerce(const Json& schema, Json& value) {
  const std::string type = text_of(at(schema, "type"));
  if (value.is_string() && type != "string" && !type.empty()) coerce_text(type, value);
  // 1e999 is infinite, and Boost reads 0e999 as not a number, which would pass any bound.
  if (value.is_double() && !std::isfinite(value.get_double())) value = nullptr;
  if (value.is_number()) {
    const auto whole = integer_of(value);
    if (type == "string") value = text_of(value);
    if (type == "integer" && whole) value = *whole;
    if (type == "boolean" && whole && (*whole == 0 || *whole == 1)) value = *whole == 1;
    if (type == "array") value = Array(1, value);
  }
  if (type == "object" && value.is_array() && value.get_array().empty()) value = Object();

  if (auto* items = value.if_array()) {
    for (Json& item : *items) coerce(at(schema, "items"), item);
  } else if (auto* members = value.if_object()) {
    for (const auto& [name, property] : members_of(at(schema, "properties"))) {
      if (Json* member = members->if_contains(name)) coerce(property, *member);
    }
  }
}

Schema::Schema(const Object& definition) : json_({{"type", "object"}, {"properties", Object()}}) {
  assign(json_, definition);
  auto compiled = std::make_shared<valijson::Schema>();
  const Json checked = without_patterns(json_);
  valijson::SchemaParser().populateSchema(Adapter(checked), *compiled);
  compiled_ = std::move(compiled);
}

bool Schema::declares(std::string_view property) const {
  return !at(json_, "properties", property).is_null();
}

void Schema::add_defaults(Object& input) const {
  for (const auto& [name, property] : members_of(at(json_, "properties"))) {
    if (const Json& preset = at(property, "default"); !preset.is_null()) input.emplace(name, preset);
  }
}

std::optional<std::string> Schema::conform(Object& input) const {
  for (const auto& [name, property] : members_of(at(json_, "properties"))) {
    Json* member = input.if_contains(name);
    if (member == nullptr) continue;
    if (member->is_null() && !contains(texts_of(at(property, "type")), "null")) {
      input.erase(name);  // Some clients send null for each input that they leave out.
      continue;
    }
    coerce(property, *member);
  }
  const Json value = input;
  for (const auto& [name, property] : members_of(at(json_, "properties"))) {
    if (auto fault = missed_pattern(property, at(value, name), name)) return fault;
  }

  valijson::ValidationResults results;
  if (valijson::Validator().validate(*compiled_, Adapter(value), &results)) return std::nullopt;
  valijson::ValidationResults::Error first;
  results.popError(first);
  return explain(first, json_, value);
}

}  // namespace platen
