#include "access/rate_limit.h"

#include "support/helpers.h"

namespace platen::access {
namespace {

using namespace std::chrono_literals;

TEST(RateLimit, AllowsSoManyInAMinuteToEachName) {
  RateLimit limit(3);
  const auto start = RateLimit::Clock::now();
  EXPECT_TRUE(limit.take("a", 2, start));
  EXPECT_FALSE(limit.take("a", 2, start));
  EXPECT_TRUE(limit.take("a", 1, start));
  EXPECT_FALSE(limit.take("a", 1, start + 59s));
  EXPECT_TRUE(limit.take("b", 1, start + 59s));
  EXPECT_TRUE(limit.take("a", 3, start + 60s));
}

}  // namespace
}  // namespace platen::access
