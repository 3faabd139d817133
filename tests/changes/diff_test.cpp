#include "changes/diff.h"

#include "support/helpers.h"

namespace platen::changes {
namespace {

TEST(Diff, ShowsShortValuesWholeAndGoesIntoObjects) {
  EXPECT_EQ(
      diff_of(object(R"({"title": "a", "meta": {"x": 1, "y": 2}, "slug": "s"})"),
              object(R"({"title": "b", "meta": {"x": 1, "y": 3}, "slug": "s"})")),
      parse_json(R"([{"path": "title", "from": "a", "to": "b"}, {"path": "meta.y", "from": 2, "to": 3}])"));
}

TEST(Diff, WritesAUnifiedPatch) {
  EXPECT_EQ(patch_of("1\n2\n3\n4\n5\n6\n7\n8\n9\n10", "1\n2\n3\nfour\n5\n6\n7\n8\n9\n10\n11"),
            "@@ -2,5 +2,5 @@\n 2\n 3\n-4\n+four\n 5\n 6\n@@ -9,2 +9,3 @@\n 9\n 10\n+11\n");
}

TEST(Diff, KeepsThePatchSmallForOneWordInOneLongLine) {
  std::string half;
  for (int number = 0; number < 2000; ++number) half += "<p>Sentence " + std::to_string(number) + ".</p>";
  const std::string patch = patch_of(half + "ebb" + half, half + "flood" + half);
  EXPECT_THAT(patch, testing::HasSubstr("+flood"));
  EXPECT_LT(patch.size(), 200U);
}

}  // namespace
}  // namespace platen::changes
