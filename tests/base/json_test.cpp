#include "base/json.h"

#include "support/helpers.h"

namespace platen {
namespace {

TEST(Json, WritesNumbersAsPeopleDo) {
  EXPECT_EQ(dump(parse_json("[19.99, 0.1, 5000000000, 2.0]")), "[19.99,0.1,5000000000,2]");
}

TEST(Json, NeverWritesInvalidUtf8) {
  EXPECT_EQ(dump(Json("caf\xE9 é")), "\"caf\uFFFD é\"");
}

TEST(Json, RefusesNestingPastTheLimit) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_TRUE(try_parse_json(nested(max_json_depth)));
  EXPECT_THAT(error_from([&] { parse_json(nested(max_json_depth + 1)); }), testing::HasSubstr("128 levels"));
}

TEST(Json, SaysWhereItIsBroken) {
  EXPECT_EQ(error_from([] { parse_json("{\r\n  \"é\": [1,]\r\n}"); }),
            "400 The text is not JSON: syntax error at line 2, column 11.");
  EXPECT_THAT(error_from([] { parse_json("\xEF\xBB\xBF{“a”: 1}"); }),
              testing::HasSubstr("line 1, column 2."));
}

TEST(Json, ReadsMissingAndMistypedPartsAsEmpty) {
  const Json value = parse_json(R"({"a": {"b": "5"}, "none": []})");
  EXPECT_EQ(integer_of(at(value, "a", "b")), 5);
  EXPECT_TRUE(at(value, "a", "b", "c").is_null());
  EXPECT_TRUE(members_of(at(value, "none")).empty());
  EXPECT_EQ(integer_of(Json(1.5)), std::nullopt);
}

}  // namespace
}  // namespace platen
