#include "gateway/styles_merge.h"

#include "support/helpers.h"

namespace platen::gateway {
namespace {

TEST(StylesMerge, StartsAThemeListFromTheThemesOwnPresets) {
  const Json theme = parse_json(
      R"({"palette": {"theme": [{"slug": "base", "color": "1"}, {"slug": "ink", "color": "2"}]}})");
  EXPECT_EQ(
      merge_styles(nullptr, parse_json(R"({"palette": {"theme": [{"slug": "ink", "color": "3"}]}})"), theme),
      parse_json(
          R"({"palette": {"theme": [{"slug": "base", "color": "1"}, {"slug": "ink", "color": "3"}]}})"));
}

TEST(StylesMerge, PutsAFlatListIntoCustomAndRemovesNulls) {
  EXPECT_EQ(merge_styles(parse_json(R"({"palette": {"custom": [{"slug": "a"}]}, "text": 1, "link": 2})"),
                         parse_json(R"({"palette": [{"slug": "b"}], "text": null})"), nullptr),
            parse_json(R"({"palette": {"custom": [{"slug": "a"}, {"slug": "b"}]}, "link": 2})"));
}

}  // namespace
}  // namespace platen::gateway
