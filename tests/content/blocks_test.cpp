#include "content/blocks.h"

#include <gmock/gmock.h>

#include "content/support.h"

namespace platen::content {
namespace {

TEST(Blocks, KeepNamesAttributesAndOffsets) {
  const std::string child = R"(<!-- wp:shop/price {"id":7} /-->)";
  const std::string content = "intro" + group(child);
  const auto blocks = parse_blocks(content);
  ASSERT_EQ(blocks.size(), 2);
  EXPECT_TRUE(blocks[0].is_freeform());
  EXPECT_EQ(blocks[0].whole.in(content), "intro");
  EXPECT_EQ(blocks[1].name, "core/group");
  EXPECT_EQ(blocks[1].whole.in(content), group(child));
  EXPECT_EQ(blocks[1].opener().in(content), "<!-- wp:group -->");
  EXPECT_EQ(blocks[1].own_html().at(1).in(content), "</div>");
  const Block& price = blocks[1].children.at(0);
  EXPECT_EQ(price.name, "shop/price");
  EXPECT_TRUE(price.is_void);
  EXPECT_EQ(dump(price.attributes()), R"({"id":7})");
  EXPECT_EQ(price.whole.in(content), child);
}

TEST(Blocks, InvalidJsonGivesNullAttributes) {
  EXPECT_TRUE(parse_blocks("<!-- wp:image {id:7} /-->").at(0).attributes().is_null());
}

TEST(Blocks, AStrayCloserMakesTheRestFreeform) {
  const std::string rest = "x<!-- /wp:group -->" + paragraph("b");
  const std::string content = paragraph("a") + rest;
  const auto blocks = parse_blocks(content);
  ASSERT_EQ(blocks.size(), 2);
  EXPECT_EQ(blocks[1].whole.in(content), rest);
}

TEST(Blocks, UnclosedOnesAreListedInnermostFirst) {
  const auto blocks = parse_blocks("<!-- wp:group --><!-- wp:quote -->text");
  ASSERT_EQ(blocks.size(), 2);
  EXPECT_EQ(blocks[0].name, "core/quote");
  EXPECT_EQ(blocks[1].name, "core/group");
}

TEST(Blocks, NestingPastTheLimitIsRefused) {
  const auto nested = [](std::size_t depth) {
    return repeated("<!-- wp:group -->", depth) + repeated("<!-- /wp:group -->", depth);
  };
  EXPECT_EQ(parse_blocks(nested(max_block_depth)).size(), 1);
  for (const std::size_t depth : {max_block_depth + 1, std::size_t{200'000}}) {
    const Error error = error_from([&] { parse_blocks(nested(depth)); });
    EXPECT_EQ(error.status(), 422);
    EXPECT_THAT(error.what(), testing::HasSubstr("nested more than 256 deep"));
  }
}

TEST(Blocks, ManyUnfinishedCommentsAreOnePieceOfHtml) {
  for (const char* piece : {"<!-- wp:a {} ", "<!-- wp:a {", "<!--", "<!-- wp:a"}) {
    EXPECT_EQ(parse_blocks(repeated(piece, 200'000)).size(), 1) << piece;
  }
}

TEST(Blocks, ArePresentOnlyIfOneOpens) {
  EXPECT_TRUE(has_blocks("text " + paragraph("a")));
  EXPECT_TRUE(has_blocks("<!-- wp:separator /-->"));
  EXPECT_FALSE(has_blocks("<p>text</p><!-- more --><!--wp:x--><!-- /wp:paragraph -->"));
  EXPECT_FALSE(has_blocks(""));
}

}  // namespace
}  // namespace platen::content
