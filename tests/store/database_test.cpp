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

TEST_F(DatabaseTest, DoesWhatWaitsForACommitOnlyAfterTheOutermost) {
  int calls = 0;
  const auto inner = [&] { database.transaction([&] { database.after_commit([&] { ++calls; }); }); };
  database.transaction([&] {
    inner();
    EXPECT_EQ(calls, 0);
  });
  error_from([&] {
    database.transaction([&] {
      inner();
      throw Error(409, "No.");
    });
  });
  database.transaction([] {});
  EXPECT_EQ(calls, 1);
}

TEST_F(DatabaseTest, RefusesAStoreFromANewerRelease) {
  database.run("PRAGMA user_version = 9999");
  EXPECT_THAT(error_from([&] { const Database again(folder / "platen.db"); }),
              testing::HasSubstr("newer Platen"));
}

/// Makes a store of an earlier format with one row in each of `tables`, and checks that it opens with those
/// whole.
void expect_carried_over(const std::filesystem::path& file, std::size_t format, const std::string& rows,
                         const Strings& tables) {
  const auto earlier = migrations().first(format);
  const Command shell{{"sqlite3", "-bail", "-json", file}};
  run_or_throw("make a store", shell,
               {.input = source_of(join(Strings(earlier.begin(), earlier.end()), "") + rows +
                                   "PRAGMA user_version = " + std::to_string(format))});
  Object before;
  for (const auto& table : tables) {
    before[table] =
        parse_json(output_of("read it", shell, {.input = source_of("SELECT * FROM " + table + ";")})).at(0);
  }

  Database database(file);
  for (const auto& table : tables) {
    const Object& row = before.at(table).as_object();
    EXPECT_EQ(pick(database.run("SELECT * FROM " + table).at(0), keys_of(row)), row) << table;
  }
}

TEST(Migrations, CarryAStoreOfFormat1OverWhole) {
  const TemporaryFolder folder;
  const std::string rows = R"(
    INSERT INTO sites VALUES (7, 'shop', 'Shop', 'https://a.test', 'https://a.test', 'https://a.test/wp-json/', '',
                              'ana', 'sealed');
    INSERT INTO keys VALUES (1, 'writer', 'hash', 'manage', '[7]', 1, NULL, NULL);
    INSERT INTO changes VALUES (3, 7, 1, 'writer', 1, 'blu-update-post');
    INSERT INTO steps VALUES (4, 3, NULL, 'written', 'update', 'post', '/wp/v2/posts', '1', 'Tides', '', '{}');)";
  expect_carried_over(folder / "platen.db", 1, rows, {"sites", "keys", "changes", "steps"});

  Database database(folder / "platen.db");
  EXPECT_EQ(text_in(database.run("SELECT via FROM sites").at(0), "via"), "");
  EXPECT_EQ(database.number("SELECT bytes FROM journal_size"), 402);
}

TEST(Migrations, CarryAStoreOfFormat2OverWhole) {
  const TemporaryFolder folder;
  const std::string rows = R"(
    INSERT INTO sites VALUES (7, 'shop', 'Shop', 'http://a.test', 'http://a.test', 'http://a.test/wp-json/', '',
                              'ana', 'sealed', '127.0.0.1:80', 5);
    INSERT INTO hosted_sites VALUES (7, 'running', '["a.test"]', 'shop.localhost', '8.2', 'en_US', 'ana', 'a@a.test',
                                     'site7', 'sealed');
    INSERT INTO site_health VALUES (7, 1, 200, 6, 1000, 7, NULL, '{}', '{}');
    INSERT INTO jobs VALUES (2, 'backup.create', 'queued', 7, 'shop', 'Backup', 'api', 'cli', 0, 8, NULL, NULL, 0,
                             NULL, NULL, NULL, 'sealed', NULL);
    INSERT INTO schedules VALUES ('backups', 9);
    INSERT INTO backups VALUES (3, 7, 'shop', 'manual', 'complete', '', 'http://a.test', '8.2', 1, 10, '7.1', 11, '{}');)";
  expect_carried_over(folder / "platen.db", 2, rows,
                      {"sites", "hosted_sites", "site_health", "jobs", "schedules", "backups"});

  // The site is live, keeps its address and is still backed up, and its backup is still here.
  EXPECT_EQ(
      Database(folder / "platen.db")
          .number("SELECT visitor_password = '' AND NOT is_secure AND keeps_dev_alias AND backups_enabled "
                  "AND enabled AND files_present FROM sites, hosted_sites, schedules, backups"),
      1);
}

TEST(Migrations, StayAsTheyWereReleased) {
  const std::vector<std::string> released{"e57035d08234e2af", "ebbadd0d20409587", "be82da11f8bd87eb",
                                          "5c4374d48534b608"};
  std::vector<std::string> present;
  for (const char* migration : migrations()) present.push_back(hash_of(migration).substr(0, 16));
  EXPECT_EQ(present, released);
}

}  // namespace
}  // namespace platen::store
