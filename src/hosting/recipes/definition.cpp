#include "hosting/recipes/definition.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/pattern.h"
#include "base/schema.h"

namespace platen::hosting {
namespace {

const Schema& recipe_schema() {
  static const Schema schema = [] {
    Json definition =
        parse_json(R"j({"required": ["type", "typeVersion", "id", "name", "plugin", "hooks"], "properties": {
      "type": {"type": "string", "enum": ["plugin-recipe"]},
      "typeVersion": {"type": "integer", "enum": [1]},
      "id": {"type": "string", "pattern": "^[a-z0-9][a-z0-9-]{0,99}$"},
      "name": {"type": "string", "minLength": 1, "maxLength": 200},
      "plugin": {"type": "string", "pattern": "^\\w[\\w.-]{0,199}$"},
      "inputs": {"type": "array", "maxItems": 20, "items": {"type": "object", "required": ["id", "label"], "properties": {
        "id": {"type": "string", "pattern": "^[A-Za-z]\\w{0,39}$"},
        "label": {"type": "string", "maxLength": 200},
        "hint": {"type": "string", "maxLength": 1000},
        "secret": {"type": "boolean"},
        "constant": {"type": "string", "pattern": "^[A-Z][A-Z0-9_]{0,99}$"}}}},
      "hooks": {"type": "object", "additionalProperties": false, "properties": {}}}})j");
    const Json steps = parse_json(R"j({"type": "array", "maxItems": 20, "items": {
      "type": "object", "required": ["run"], "additionalProperties": false, "properties": {
        "run": {"type": "string", "enum": ["wp", "php"]},
        "args": {"type": "array", "items": {"type": "string", "maxLength": 500}, "maxItems": 50},
        "code": {"type": "string", "maxLength": 20000},
        "label": {"type": "string", "maxLength": 200},
        "optional": {"type": "boolean"},
        "expect": {"type": "string", "maxLength": 500}}}})j");
    for (const auto& hook : hook_names()) {
      definition.at("properties").at("hooks").at("properties").as_object()[hook] = steps;
    }
    return Schema(definition.as_object());
  }();
  return schema;
}

void check_step(const Json& step, const Object& values) {
  const char* field = at(step, "run") == "wp" ? "args" : "code";
  if (is_blank(at(step, field))) {
    throw Error(400, fmt::format("A {} step needs {}.", text_of(at(step, "run")), field));
  }
  for (const auto& word : texts_of(at(step, "args"))) expand(word, values);
  if (!expectation_of(step).valid()) {
    throw Error(400, "expect is no regular expression.", "Lookarounds and backreferences are not supported.");
  }
}

/// Such as ".hooks.verify[0].args".
std::string first_difference(const Json& given, const Json& conformed) {
  for (const auto& [key, member] : members_of(given)) {
    const Json& other = at(conformed, key);
    if (member != other || !members_of(conformed).contains(key))
      return "." + std::string(key) + first_difference(member, other);
  }
  for (std::size_t index = 0; index < std::min(items_of(given).size(), items_of(conformed).size()); ++index) {
    if (given.at(index) != conformed.at(index))
      return fmt::format("[{}]{}", index, first_difference(given.at(index), conformed.at(index)));
  }
  return "";
}

}  // namespace

const Strings& hook_names() {
  static const Strings names{"afterInstall", "afterUrlChange", "beforeRemove", "verify"};
  return names;
}

void check_recipe(const Object& recipe) {
  Object conformed = recipe;
  if (const auto reason = recipe_schema().conform(conformed)) {
    throw Error(400, "The recipe is not valid: " + *reason);
  }
  if (conformed != recipe) {
    throw Error(400, fmt::format("In the recipe, {} has the wrong type, such as text for a list or for true.",
                                 first_difference(recipe, conformed).substr(1)));
  }

  Object values{{"plugin", ""}, {"url", ""}, {"oldUrl", ""}, {"newUrl", ""}};
  for (const Json& input : items_of(at(recipe, "inputs"))) {
    if (!values.emplace("inputs." + text_of(at(input, "id")), "").second) {
      throw Error(400, fmt::format("The recipe has the input {} twice.", text_of(at(input, "id"))));
    }
  }
  for (const auto& [hook, steps] : members_of(at(recipe, "hooks"))) {
    for (const Json& step : items_of(steps)) {
      try {
        check_step(step, values);
      } catch (const Error& error) {
        throw Error(400, fmt::format("In the recipe's hook {}: {}", std::string_view(hook), error.what()),
                    error.hint());
      }
    }
  }
}

Pattern expectation_of(const Json& step) {
  return Pattern("(?m-is)" + text_of(at(step, "expect")));
}

std::string expand(std::string_view word, const Object& values) {
  std::string expanded;
  for (;;) {
    const auto start = word.find("{{");
    const auto end = word.find("}}", start);
    if (end == std::string_view::npos) return expanded.append(word);
    const std::string name = trim(word.substr(start + 2, end - start - 2));
    if (!values.contains(name)) {
      throw Error(400, fmt::format("There is no {{{{{}}}}}.", shorten(name, 60)),
                  fmt::format("There are {}.", join(keys_of(values), ", ")));
    }
    expanded.append(word.substr(0, start)).append(text_of(values.at(name)));
    word.remove_prefix(end + 2);
  }
}

}  // namespace platen::hosting
