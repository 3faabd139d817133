#include "store/database.h"

#include "base/process.h"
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

TEST(Migrations, CarryAStoreOfFormat1OverWhole) {
  const TemporaryFolder folder;
  const std::string rows = R"(
    INSERT INTO sites VALUES (7, 'shop', 'Shop', 'https://a.test', 'https://a.test', 'https://a.test/wp-json/',
                              '', 'ana', 'sealed');
    INSERT INTO keys VALUES (1, 'writer', 'hash', 'manage', '[7]', 1, NULL, NULL);
    INSERT INTO changes VALUES (3, 7, 1, 'writer', 1, 'blu-update-post');
    INSERT INTO steps VALUES (4, 3, NULL, 'written', 'update', 'post', '/wp/v2/posts', '1', 'Tides', '', '{}');
    PRAGMA user_version = 1;)";
  const Command shell{{"sqlite3", "-json", folder / "platen.db"}};
  run_or_throw("make a store", shell, {.input = source_of(migrations().front() + rows)});
  const Strings tables{"sites", "keys", "changes", "steps"};
  Object before;
  for (const auto& table : tables) {
    before[table] =
        parse_json(output_of("read it", shell, {.input = source_of("SELECT * FROM " + table + ";")})).at(0);
  }

  Database database(folder / "platen.db");
  for (const auto& table : tables) {
    const Object& row = before.at(table).as_object();
    EXPECT_EQ(pick(database.run("SELECT * FROM " + table).at(0), keys_of(row)), row) << table;
  }
  EXPECT_EQ(text_in(database.run("SELECT via FROM sites").at(0), "via"), "");
  EXPECT_EQ(database.number("SELECT bytes FROM journal_size"), 402);
}

TEST(Migrations, StayAsTheyWereReleased) {
  const std::vector<std::string> released{"e57035d08234e2af", "ebbadd0d20409587"};
  std::vector<std::string> present;
  for (const char* migration : migrations()) present.push_back(hash_of(migration).substr(0, 16));
  EXPECT_EQ(present, released);
}

}  // namespace
}  // namespace platen::store
