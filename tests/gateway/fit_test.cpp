#include "gateway/fit.h"

#include <random>

#include "gateway/long_text.h"
#include "support/helpers.h"

namespace platen::gateway {
namespace {

using gate::Answer;

std::size_t size_of(const Answer& answer) {
  return dump(answer.message).size() + dump(answer.beside).size();
}

std::string random_text(std::mt19937& random, std::size_t characters) {
  static const Strings pieces{"a", " ", "\"", "\n", "é", "😀", "\x01"};
  std::string text;
  while (characters-- > 0) text += pieces[random() % pieces.size()];
  return text;
}

/// A value of any shape, of roughly `size` characters.
Json random_value(std::mt19937& random, std::size_t size) {
  const auto shape = random() % 4;
  if (shape == 0 || size < 20) return Json(random_text(random, size));
  const std::size_t count = 1 + random() % (random() % 2 == 0 ? 4 : size / 10);
  Array items;
  Object members;
  for (std::size_t index = 0; index < count; ++index) {
    Json part = random_value(random, size / count - 1);
    if (shape == 1) items.push_back(part);
    if (shape != 1) members[index == 0 ? "raw" : std::to_string(index)] = std::move(part);
  }
  return shape == 1 ? Json(items) : Json(members);
}

TEST(Fit, HoldsAnswersOfAnyShapeToTheCap) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    Answer answer{.message = random_value(random, 60'000),
                  .beside = {{"diff", random_value(random, round % 3 == 0 ? 40'000 : 10)}}};
    fit(answer);
    EXPECT_LE(size_of(answer) + 100, max_answer_bytes) << round;
    EXPECT_TRUE(answer.beside.contains("note")) << round;
  }
}

TEST(Fit, GivesLongTextInPartsThatJoinToTheWhole) {
  std::mt19937 random(2);
  const std::string whole = random_text(random, 60'001);
  std::string joined;
  for (std::optional<std::int64_t> offset = 0; offset;) {
    // Another field is longer than the last part.
    Answer answer{.message =
                      Object{{"content", Object{{"raw", whole}}}, {"excerpt", std::string(15'000, 'x')}}};
    start_at(answer, *offset);
    fit(answer);
    ASSERT_LE(size_of(answer), max_answer_bytes);
    ASSERT_TRUE(at(answer.message, "content", "raw").is_null());
    joined += text_of(at(answer.message, "content", "part"));
    offset = integer_of(at(answer.beside, "next_offset"));
  }
  EXPECT_EQ(joined, whole);
}

}  // namespace
}  // namespace platen::gateway
