#include "base/cache.h"

#include <future>

#include "support/helpers.h"

namespace platen {
namespace {

using Clock = Cache<int>::Clock;

TEST(Cache, LoadsAgainOnlyWhenTheValueIsTooOld) {
  Cache<int> cache(std::chrono::hours(1));
  EXPECT_EQ(*cache.get("a", {}, [] { return 1; }), 1);
  EXPECT_EQ(*cache.get("a", {}, [] { return 2; }), 1);
  EXPECT_EQ(*cache.get("a", Clock::now(), [] { return 3; }), 3);
}

TEST(Cache, DoesNotRememberAFailure) {
  Cache<int> cache(std::chrono::hours(1));
  EXPECT_EQ(error_from([&] { cache.get("a", {}, []() -> int { throw Error(502, "Down."); }); }), "502 Down.");
  EXPECT_EQ(*cache.get("a", {}, [] { return 1; }), 1);
}

TEST(Cache, ServesOtherKeysWhileOneLoads) {
  Cache<int> cache(std::chrono::hours(1));
  const auto load = [&] {
    return *std::async(std::launch::async, [&] { return cache.get("b", {}, [] { return 2; }); }).get();
  };
  EXPECT_EQ(*cache.get("a", {}, load), 2);
}

}  // namespace
}  // namespace platen
