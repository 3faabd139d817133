#include "store/copying.h"

#include <fmt/format.h>

#include "support/stores.h"

namespace platen::store {
namespace {

using CopyingTest = OnEachStore;
INSTANTIATE_TEST_SUITE_P(, CopyingTest, engines());

const std::string bytes("a\0\xFF", 3);

void fill(Database& database) {
  database.run(
      "INSERT INTO sites (id, slug, title, url, home, rest_root, user_agent, login, sealed_password) "
      "VALUES (7, 'shop', 'Café ☕', '', '', '', '', '', '')");
  for (int count = 0; count < 250; ++count) {
    database.run(
        "INSERT INTO changes (site_id, made_at, actor, user_id, ability) VALUES (7, 5000000000, 'ana', 1, "
        "'a')");
  }
  database.run("DELETE FROM changes WHERE id = 250");
  database.run(
      "INSERT INTO steps VALUES (4, 3, NULL, 'written', 'update', 'post', '', '1', 'Tides', '', "
      "'{\"é\":1}')");
  database.run("INSERT INTO step_files VALUES (4, $1)", {Blob{bytes}});
  database.run(
      "INSERT INTO jobs (type, status, site_id, site_slug, summary, origin, created_by, needs_full, "
      "created_at) "
      "VALUES ('a', 'failed', 7, '', '', '', '', 0, 1)");
}

Object contents_of(Database& database) {
  Object contents;
  for (const char* table :
       {"sites", "changes", "steps", "step_files", "jobs", "job_counts", "journal_size", "servers"}) {
    const auto rows = database.run(fmt::format("SELECT * FROM {} ORDER BY 1", table));
    contents[table] = Array(rows.begin(), rows.end());
  }
  return contents;
}

TEST_P(CopyingTest, SavesAllAndPutsItBackOverWhateverIsThere) {
  fill(database);
  const Object before = contents_of(database);
  save_copy(location, folder / "copy.db");
  {
    Database copy({folder / "copy.db"});
    EXPECT_EQ(contents_of(copy), before);
  }

  database.run("DELETE FROM changes");
  database.run("CREATE TABLE of_a_later_release (id INTEGER)");
  load_copy(folder / "copy.db", location);
  EXPECT_EQ(contents_of(database), before);
  EXPECT_EQ(database.number("SELECT bytes FROM journal_size"), 411);
  EXPECT_THAT(error_from([&] { database.run("SELECT * FROM of_a_later_release"); }),
              testing::StartsWith("503"));
  EXPECT_EQ(database.number("INSERT INTO changes (site_id, made_at, actor, user_id, ability) VALUES (7, 1, "
                            "'', 1, '') RETURNING id"),
            251);
}

}  // namespace
}  // namespace platen::store
