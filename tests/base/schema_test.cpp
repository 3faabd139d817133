#include "base/schema.h"

#include "support/helpers.h"

namespace platen {
namespace {

const Schema& schema() {
  static const Schema instance(object(R"({"required": ["id"], "additionalProperties": false, "properties": {
    "id": {"type": "integer", "minimum": 1, "maximum": 9},
    "on": {"type": "boolean"},
    "name": {"type": "string", "minLength": 1, "maxLength": 3, "pattern": "^[a-z0-9.]*$"},
    "data": {"type": "object"},
    "tags": {"type": "array", "minItems": 1, "maxItems": 2, "uniqueItems": true,
             "items": {"type": "string", "enum": ["a", "b"]}}
  }})"));
  return instance;
}

TEST(Schema, ReadsInputAsWordPressDoes) {
  Object input = object(R"({"id": "5", "on": "TRUE", "name": 1.5, "data": "{\"a\": 1}", "tags": "a, b"})");
  EXPECT_EQ(schema().conform(input), std::nullopt);
  EXPECT_EQ(input, object(R"({"id": 5, "on": true, "name": "1.5", "data": {"a": 1}, "tags": ["a", "b"]})"));
}

TEST(Schema, NamesTheInputAndTheRule) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"({"id": null})", "id is required."},
      {R"({"id": 1.5})", "id must be of type integer."},
      {R"({"id": 0})", "id must be at least 1."},
      {R"({"id": 10})", "id must be at most 9."},
      {R"({"id": 1, "name": ""})", "name must have at least 1 character(s)."},
      {R"({"id": 1, "name": "abcd"})", "name must have at most 3 characters."},
      {R"({"id": 1, "name": "a b"})", "name must match ^[a-z0-9.]*$."},
      {R"({"id": 1, "data": "[1]"})", "data must be of type object."},
      {R"({"id": 1, "tags": []})", "tags must have at least 1 item(s)."},
      {R"({"id": 1, "tags": ["a", "a"]})", "tags must not repeat an item."},
      {R"({"id": 1, "tags": ["a", "c"]})", "tags[1] must be one of a, b."},
      {R"({"id": 1, "other": 1})", "other is not a known property (known: id, on, name, data, tags)."}};
  for (const auto& [text, reason] : cases) {
    Object input = object(text);
    EXPECT_EQ(schema().conform(input), reason) << text;
  }
}

TEST(Schema, MatchesAPatternAgainstLongText) {
  Object input{{"id", 1}, {"name", std::string(1'000'000, 'a')}};
  EXPECT_EQ(schema().conform(input), "name must have at most 3 characters.");
}

TEST(Schema, RefusesANumberThatIsNotFinite) {
  const Schema schema(object(R"({"properties": {"cores": {"type": "number", "minimum": 1, "maximum": 8}}})"));
  for (const char* text : {R"({"cores": 0e9995})", R"({"cores": "0e9995"})", R"({"cores": 1e999})"}) {
    Object input = object(text);
    EXPECT_EQ(schema.conform(input), "cores must be of type number.") << text;
  }
}

}  // namespace
}  // namespace platen
