#include "store/database.h"

#include "base/process.h"
#include "base/secrets.h"
#include "store/migrations.h"
#include "support/stores.h"

namespace platen::store {
namespace {

using DatabaseTest = OnEachStore;
INSTANTIATE_TEST_SUITE_P(, DatabaseTest, engines());

TEST_P(DatabaseTest, BindsByNameAndKeepsValuesWhole) {
  const std::string bytes("a\0\xFF", 3);
  const Row row =
      database.run("SELECT $3 AS bytes, $2 AS none, $1 AS big", {5'000'000'000, std::nullopt, Blob{bytes}})
          .front();
  EXPECT_EQ(number_in(row, "big"), 5'000'000'000);
  EXPECT_TRUE(row.at("none").is_null());
  EXPECT_EQ(text_in(row, "bytes"), bytes);
}

TEST_P(DatabaseTest, SpeaksOneDialect) {
  const Row row =
      database
          .run(
              R"(SELECT sum(CAST(value AS BIGINT)) AS "theSum", greatest(2, $2) AS most, instr('tide', 'd') AS place, 1 < 2 AS truth FROM json_each($1))",
              {"[5000000000, 1]", 3})
          .at(0);
  EXPECT_EQ(row, (Object{{"theSum", 5'000'000'001}, {"most", 3}, {"place", 3}, {"truth", 1}}));
  for (const char* name : {"b", "B", "a-b", "ab"})
    database.run("INSERT INTO preferences VALUES ($1, '')", {name});
  EXPECT_EQ(array_from(database.run("SELECT name FROM preferences ORDER BY name"),
                       [](const Row& one) { return one.at("name"); }),
            (Array{"B", "a-b", "ab", "b"}));
  EXPECT_TRUE(
      database.run("SELECT * FROM preferences WHERE name = $1", {std::string_view("b\0\xFF", 3)}).empty());
}

TEST_P(DatabaseTest, RunsTransactionsOfAllConnectionsOneAtATime) {
  Database other(location);
  {
    std::vector<std::jthread> threads;
    for (Database* one : {&database, &database, &other, &other}) {
      threads.emplace_back([one] {
        for (int count = 0; count < 20; ++count) {
          one->transaction([&] {
            one->run("UPDATE journal_size SET bytes = $1",
                     {one->number("SELECT bytes FROM journal_size").value() + 1});
          });
        }
      });
    }
  }
  EXPECT_EQ(database.number("SELECT bytes FROM journal_size"), 80);
}

TEST_P(DatabaseTest, RollsBackATransactionThatThrows) {
  const auto failing = [&] {
    database.run("INSERT INTO sessions VALUES ('a', 'b', 1, 1)");
    throw Error(409, "No.");
  };
  EXPECT_EQ(error_from([&] { database.transaction(failing); }), "409 No.");
  EXPECT_EQ(database.number("SELECT count(*) FROM sessions"), 0);
}

TEST_P(DatabaseTest, DoesWhatWaitsForACommitOnlyAfterTheOutermost) {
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

TEST_P(DatabaseTest, RefusesAStoreFromANewerRelease) {
  database.run(postgres ? "UPDATE store_format SET number = 9999" : "PRAGMA user_version = 9999");
  EXPECT_THAT(error_from([&] { const Database again(location); }), testing::HasSubstr("newer Platen"));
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

  Database database({file});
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

  Database database({folder / "platen.db"});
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
      Database({folder / "platen.db"})
          .number("SELECT visitor_password = '' AND NOT is_secure AND keeps_dev_alias AND backups_enabled "
                  "AND enabled AND files_present FROM sites, hosted_sites, schedules, backups"),
      1);
}

TEST(Migrations, CarryAStoreOfFormat4OverWhole) {
  const TemporaryFolder folder;
  const std::string rows = R"(
    INSERT INTO sites VALUES (7, 'shop', 'Shop', '', '', '', '', 'ana', 'sealed', '127.0.0.1:80', 5, '');
    INSERT INTO hosted_sites (site_id, status, own_domains, dev_hostname, php_version, locale, admin_user, admin_email,
                              database_name, sealed_database_password) VALUES (7, 'running', '[]', '', '', '', '', '', '', '');
    INSERT INTO jobs (type, status, site_id, site_slug, summary, origin, created_by, needs_full, created_at)
      VALUES ('backup.create', 'failed', 7, 'shop', '', 'api', 'cli', 0, 8);
    INSERT INTO backups VALUES (3, 7, 'shop', 'manual', 'complete', '', '', '8.2', 1, 10, '7.1', 11, '{}', 1);
    INSERT INTO accounts (username, is_owner, password_hash, created_at) VALUES ('Ana', 1, 'hash', 2);
    INSERT INTO sessions VALUES ('id', 'key 1', 3);)";
  expect_carried_over(folder / "platen.db", 4, rows,
                      {"sites", "hosted_sites", "jobs", "backups", "accounts", "sessions"});

  // All of it is on the first server, and the job is counted.
  EXPECT_EQ(Database({folder / "platen.db"})
                .number("SELECT number FROM job_counts, servers, hosted_sites AS h, backups AS b, jobs AS j "
                        "WHERE job_counts.status = 'failed' AND servers.id = h.server_id AND servers.id = "
                        "b.server_id AND servers.id = j.server_id"),
            1);
}

TEST(Migrations, StayAsTheyWereReleased) {
  const std::vector<std::string> released{"e57035d08234e2af", "ebbadd0d20409587", "be82da11f8bd87eb",
                                          "5c4374d48534b608", "21c7b0c26f1e6c49", "da849a1613690acd"};
  std::vector<std::string> present;
  for (const char* migration : migrations()) present.push_back(hash_of(migration).substr(0, 16));
  EXPECT_EQ(present, released);
}

}  // namespace
}  // namespace platen::store
