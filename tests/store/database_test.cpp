#include "store/database.h"

#include "base/secrets.h"
#include "store/migrations.h"
#include "support/helpers.h"

namespace platen::store {
namespace {

class DatabaseTest : public testing::Test {
 protected:
  TemporaryFolder folder;
  Database database{folder / "platen.db"};
};

TEST_F(DatabaseTest, BindsByNameAndKeepsValuesWhole) {
  const std::string bytes("a\0\xFF", 3);
  const Row row =
      database.run("SELECT $3 AS bytes, $2 AS none, $1 AS big", {5'000'000'000, std::nullopt, Blob{bytes}})
          .front();
  EXPECT_EQ(number_in(row, "big"), 5'000'000'000);
  EXPECT_TRUE(row.at("none").is_null());
  EXPECT_EQ(text_in(row, "bytes"), bytes);
}

TEST_F(DatabaseTest, RollsBackATransactionThatThrows) {
  const auto failing = [&] {
    database.run("INSERT INTO sessions VALUES ('a', 'b', 1)");
    throw Error(409, "No.");
  };
  EXPECT_EQ(error_from([&] { database.transaction(failing); }), "409 No.");
  EXPECT_EQ(database.number("SELECT count(*) FROM sessions"), 0);
}

TEST_F(DatabaseTest, RefusesAStoreFromANewerRelease) {
  database.run("PRAGMA user_version = 9999");
  EXPECT_THAT(error_from([&] { const Database again(folder / "platen.db"); }),
              testing::HasSubstr("newer Platen"));
}

TEST(Migrations, StayAsTheyWereReleased) {
  const std::vector<std::string> released{"e57035d08234e2af"};
  std::vector<std::string> present;
  for (const char* migration : migrations()) present.push_back(hash_of(migration).substr(0, 16));
  EXPECT_EQ(present, released);
}

}  // namespace
}  // namespace platen::store
