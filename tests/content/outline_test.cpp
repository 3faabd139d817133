#include "content/outline.h"

#include <gmock/gmock.h>

#include "content/support.h"

namespace platen::content {
namespace {

using testing::HasSubstr;

std::string sample() {
  return page("<b>Old</b> text",
              group(page(paragraph("Fish &amp; chips"), "<!-- wp:shop/cart {\"a\":1} /-->")),
              R"(<!-- wp:image --><figure><img src="/up/cat.png" alt=""/></figure><!-- /wp:image -->)", "");
}

TEST(Outline, ListsPathsNamesAndTexts) {
  EXPECT_EQ(outline(sample()), parse_json(R"([
    {"path": "0", "block": "freeform", "text": "Old text"},
    {"path": "1", "block": "group"},
    {"path": "1.0", "block": "paragraph", "text": "Fish & chips"},
    {"path": "1.1", "block": "shop/cart", "text": "{\"a\":1}"},
    {"path": "2", "block": "image", "text": "cat.png"}])"));
  EXPECT_EQ(dump(outline(" \n")), "[]");
}

TEST(Outline, CutsLongTextBetweenCharacters) {
  EXPECT_EQ(text_of(at(outline(paragraph("a" + repeated("é", 50'000))).at(0), "text")),
            "a" + repeated("é", 29) + "…");
}

TEST(Outline, GivesTheBytesOfOneBlock) {
  EXPECT_EQ(block_markup(sample(), "0"), "<b>Old</b> text");
  EXPECT_EQ(block_markup(sample(), "1.0"), paragraph("Fish &amp; chips"));
}

TEST(Outline, AnUnknownPathNamesThoseThatExist) {
  for (const auto& [path, hint] : std::map<std::string, std::string>{{"3", "The content holds 0 to 2."},
                                                                     {"1.2", "Block 1 holds 1.0 to 1.1."},
                                                                     {"2.0.4", "Block 2 holds no"}}) {
    const Error error = error_from([&] { block_markup(sample(), path); });
    EXPECT_EQ(error.status(), 404);
    EXPECT_THAT(error.hint(), HasSubstr(hint));
  }
}

TEST(Outline, RefusesWhatIsNotAPath) {
  for (const char* path : {"", "a", "-1", "1.", "1..0", "99999999999999999999"}) {
    EXPECT_EQ(error_from([&] { block_markup(sample(), path); }).status(), 400) << path;
  }
}

}  // namespace
}  // namespace platen::content
