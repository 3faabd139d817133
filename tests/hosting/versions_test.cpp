#include "hosting/versions.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace platen::hosting {
namespace {

TEST(Versions, AreOrderedAsPhpOrdersThem) {
  const Strings rising =
      split("0.9 1.0-dev 1.0a1 1.0-beta 1.0-beta2 1.0RC1 1.0 1.0.1 1.2 1.10 20240101", " ");
  for (std::size_t index = 1; index < rising.size(); ++index) {
    EXPECT_LT(compare_versions(rising[index - 1], rising[index]), 0) << rising[index];
    EXPECT_GT(compare_versions(rising[index], rising[index - 1]), 0) << rising[index];
  }
}

TEST(Versions, AreTheSameHoweverTheyAreWritten) {
  EXPECT_EQ(compare_versions("1.0", "1.0.0"), 0);
  EXPECT_EQ(compare_versions("v2.1-RC1", "2.1.rc.1"), 0);
}

}  // namespace
}  // namespace platen::hosting
