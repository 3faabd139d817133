#include "store/leases.h"

#include "support/stores.h"

namespace platen::store {
namespace {

using namespace std::chrono_literals;

class LeasesTest : public OnEachStore {
 protected:
  Database other_database{location};
  Leases leases{database};
  Leases other_process{other_database};
};
INSTANTIATE_TEST_SUITE_P(, LeasesTest, engines());

TEST_P(LeasesTest, HasOneHolderAtATime) {
  auto held = leases.take("post 5", 0ms);
  ASSERT_TRUE(held);
  EXPECT_FALSE(leases.take("post 5", 0ms));
  EXPECT_FALSE(other_process.take("post 5", 0ms));
  EXPECT_TRUE(other_process.take("post 6", 0ms));
  held.reset();
  EXPECT_TRUE(other_process.take("post 5", 0ms));
}

TEST_P(LeasesTest, PassesOnOnceItHasLapsed) {
  database.run("INSERT INTO leases VALUES ('post 5', 'a killed process', 1)");
  EXPECT_TRUE(leases.take("post 5", 0ms));
}

}  // namespace
}  // namespace platen::store
