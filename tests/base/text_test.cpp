#include "base/text.h"

#include "support/helpers.h"

namespace platen {
namespace {

TEST(Text, FoldsCaseInAnyScript) {
  EXPECT_EQ(fold("ÉTÉ Straße ΩΜΈΓΑ"), fold("été STRASSE ωμέγα"));
}

TEST(Text, MakesSlugsOfAsciiOnly) {
  EXPECT_EQ(slugify("  Café & Crème.shop/ "), "cafe-creme-shop");
}

TEST(Text, CutsOnlyBetweenCharacters) {
  EXPECT_EQ(shorten("a😀b", 3), "a…");
  EXPECT_EQ(byte_offset("a😀b", 2), 5U);
  EXPECT_EQ(count_characters("a😀b"), 3U);
}

TEST(Text, SuggestsOnlyNamesThatAreNear) {
  EXPECT_EQ(nearest("blu-get-psot", {"blu-get-post", "platen-undo-change"}, 3), Strings{"blu-get-post"});
  EXPECT_EQ(nearest("foo", {"format"}, 1), Strings{});
}

}  // namespace
}  // namespace platen
