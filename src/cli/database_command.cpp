// `platen database move`: an installation from SQLite to PostgreSQL, or back.

#include <fmt/format.h>
#include <sys/file.h>

#include "base/files.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "jobs/roster.h"
#include "store/copying.h"

namespace platen::cli {
namespace {

namespace fs = std::filesystem;

bool holds_a_panel(store::Database& database) {
  return database.number(
             "SELECT (SELECT count(*) FROM sites) + (SELECT count(*) FROM keys) + (SELECT count(*) FROM "
             "accounts) + (SELECT count(*) FROM destinations)") != 0;
}

void move_to_postgres(const fs::path& folder, const store::Location& shared) {
  const store::Location own{shared.file};
  if (!fs::exists(own.file)) throw Error(409, fmt::format("There is no {} to move.", own.file.string()));
  if (store::Database target(shared); holds_a_panel(target)) {
    throw Error(409, "That database holds a panel already.",
                "Make an empty one, and name it in database.url.");
  }
  {
    store::Database source(own);
    // SQLite grants this only to the one process that has the file open.
    try {
      source.run("PRAGMA journal_mode = DELETE");
    } catch (const Error&) {
      throw Error(409, "Another Platen is using this data folder.",
                  "Stop `platen serve`, and each assistant that runs `platen stdio`.");
    }
    create_private_file(folder / "folder.id", random_uuid());
    const SecretBox secrets(folder / "secret.key");
    hosting::Preferences(source, secrets)
        .set({{"firstServerFolder", trim(read_file(folder / "folder.id", megabyte))},
              {"sealedProof", secrets.seal("proof")}});
  }
  say("Copying the store to PostgreSQL.");
  store::load_copy(own.file, shared);
  fs::rename(own.file, folder / moved_store);
  say(fmt::format("The store is in PostgreSQL. The old one is kept as {}; delete it once all is well.",
                  moved_store));
}

void move_to_sqlite(const fs::path& folder, const store::Location& shared) {
  if (fs::exists(shared.file)) throw Error(409, fmt::format("{} is there already.", shared.file.string()));
  // With no App, as that needs the key to the secrets.
  store::Database source(shared);
  const SecretBox secrets(folder / "secret.key");
  if (!fs::exists(folder / "folder.id") ||
      text_of(hosting::Preferences(source, secrets).get("firstServerFolder")) !=
          trim(read_file(folder / "folder.id", megabyte)))
    throw Error(409, "This is not the first server's data folder.", "Run the command there.");
  if (jobs::count_servers(source) > 0)
    throw Error(409, "A Platen is serving from this store.", "Stop it first.");
  const fs::path draft = folder / "platen.db.draft";
  fs::remove(draft);
  store::save_copy(shared, draft);
  fs::rename(draft, shared.file);
  say("The store is in the data folder. Now take database.url out of the settings.");
}

}  // namespace

int move_database(const fs::path& folder, const Arguments& arguments) {
  const Settings settings = load_settings(folder / "platen.toml");
  if (settings.database_url.empty()) {
    throw Error(400, "The setting database.url is not set.",
                "Name an empty PostgreSQL database there first.");
  }
  (arguments.back ? move_to_sqlite : move_to_postgres)(folder, {folder / "platen.db", settings.database_url});
  return 0;
}

}  // namespace platen::cli
