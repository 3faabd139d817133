#include "base/ranking.h"

#include "support/helpers.h"

namespace platen {
namespace {

using testing::ElementsAre;

const Strings texts{"List the sites", "Change a site's colors", "Empty a site's page cache",
                    "Schedule a post"};

TEST(ClosestTexts, PutsTheRareWordFirst) {
  EXPECT_THAT(closest_texts("clear the cache of my site", texts, 2), ElementsAre(2, 0));
}

TEST(ClosestTexts, IgnoresEndingsAndSpelling) {
  EXPECT_THAT(closest_texts("Colours", texts, 3), ElementsAre(1));
  EXPECT_THAT(closest_texts("scheduling posts", texts, 3), ElementsAre(3));
}

TEST(ClosestTexts, GivesNothingForWordsThatSayNothing) {
  EXPECT_THAT(closest_texts("a coupon for the shop", texts, 3), ElementsAre());
}

}  // namespace
}  // namespace platen
