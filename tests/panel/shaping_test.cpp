#include "panel/tools/shaping.h"

#include <random>

#include "support/helpers.h"

namespace platen::panel {
namespace {

Json any_value(std::mt19937& random, int depth) {
  const Strings units{"a", "\"", "潮", "🌊", "\x01"};
  const auto size = std::size_t{1} << (random() % (depth == 0 ? 12 : 5));
  if (depth == 0) return Json(join(Strings(size, units[random() % units.size()]), ""));
  Json value = random() % 2 == 0 ? Json(Array()) : Json(Object());
  for (std::size_t index = 0; index < size; ++index) {
    if (value.is_array()) value.get_array().push_back(any_value(random, depth - 1));
    if (value.is_object()) value.get_object()[std::to_string(index)] = any_value(random, depth - 1);
  }
  return value;
}

TEST(Shaping, AnyAnswerEndsWithinTheCap) {
  std::mt19937 random(7);
  for (int round = 0; round < 60; ++round) {
    Object answer{{"status", 200}, {"body", any_value(random, 2)}};
    const Object before = answer;
    cut_lists(answer, "0", 0);
    clip_to_cap(answer);
    EXPECT_LE(length_of(answer), answer_cap) << round;
    EXPECT_EQ(answer == before, length_of(before) <= answer_cap) << round;
    EXPECT_EQ(at(answer, "status"), 200);
  }
}

TEST(Shaping, ALogThatIsCutGoesOnFromItsLastLine) {
  Array logs;
  for (int seq = 1; seq <= 500; ++seq) {
    logs.emplace_back(Object{{"seq", seq}, {"message", std::string(200, 'x')}});
  }
  Object answer{{"body", Object{{"logs", logs}, {"lastSeq", 500}}}};
  cut_lists(answer, "", 0);
  const Json& note = at(answer, "truncated").at(0);
  EXPECT_LT(at(note, "returned").to_number<int>(), 500);
  EXPECT_EQ(at(answer, "body", "lastSeq"), at(note, "returned"));
  EXPECT_TRUE(at(note, "offset").is_null());
}

TEST(Shaping, WhatHasNoListOrLongStringKeepsItsShortScalars) {
  Object map;
  for (int key = 0; key < 9000; ++key) map[std::to_string(key)] = key;
  Object answer{{"body", Object{{"map", map}, {"exitCode", 3}}}};
  clip_to_cap(answer);
  EXPECT_EQ(at(answer, "body", "exitCode"), 3);
  EXPECT_THAT(text_of(at(answer, "body", "partial")), testing::StartsWith(R"({"map":{"0":0,"1":1)"));
}

}  // namespace
}  // namespace platen::panel
