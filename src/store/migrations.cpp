#include "store/migrations.h"

#include <array>

namespace platen::store {
namespace {

// Times are Unix milliseconds.
constexpr const char* format_1 = R"(
  -- A disconnected site keeps its row, without slug or password, so that its changes and keys are
  -- there when it is connected again, and never pass to another site that takes its slug.
  CREATE TABLE sites (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    slug TEXT UNIQUE,
    title TEXT NOT NULL,
    url TEXT NOT NULL,
    home TEXT NOT NULL,
    rest_root TEXT NOT NULL,
    user_agent TEXT NOT NULL,
    login TEXT NOT NULL,
    sealed_password TEXT NOT NULL
  );

  CREATE TABLE keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    level TEXT NOT NULL,
    site_ids TEXT NOT NULL,  -- A JSON array, or null for every site.
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    revoked_at INTEGER
  );

  CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    used_at INTEGER NOT NULL
  );
  CREATE INDEX sessions_by_owner ON sessions (owner);

  CREATE TABLE leases (
    name TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    expires_at INTEGER NOT NULL
  );

  -- One call that wrote. Its steps are its writes.
  CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id INTEGER NOT NULL REFERENCES sites,
    made_at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    user_id INTEGER NOT NULL,
    ability TEXT NOT NULL
  );
  CREATE INDEX changes_by_site ON changes (site_id, id);

  CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change_id INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    undoes INTEGER,
    outcome TEXT NOT NULL,
    action TEXT NOT NULL,
    kind TEXT NOT NULL,
    collection TEXT NOT NULL,
    item TEXT NOT NULL,
    title TEXT NOT NULL,
    no_undo TEXT NOT NULL,
    fields TEXT NOT NULL  -- JSON: before, after and context.
  );
  CREATE INDEX steps_by_change ON steps (change_id);
  CREATE INDEX steps_by_item ON steps (collection, item);
  CREATE INDEX steps_by_undoes ON steps (undoes) WHERE undoes IS NOT NULL;

  CREATE TABLE step_files (
    step_id INTEGER PRIMARY KEY REFERENCES steps ON DELETE CASCADE,
    content BLOB NOT NULL
  );

  -- Items that an undo brought back under a new id, which older steps still know by the old one.
  CREATE TABLE new_ids (
    step_id INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    site_id INTEGER NOT NULL,
    family TEXT NOT NULL,
    old_id INTEGER NOT NULL,
    new_id INTEGER NOT NULL
  );
  CREATE INDEX new_ids_by_old ON new_ids (site_id, family, old_id);
  CREATE INDEX new_ids_by_step ON new_ids (step_id);
)";

}  // namespace

std::span<const char* const> migrations() {
  static constexpr std::array all{format_1};
  return all;
}

}  // namespace platen::store
