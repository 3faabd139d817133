#include "mcp/sessions.h"

#include "base/clock.h"
#include "base/secrets.h"

namespace platen::mcp {

std::string Sessions::open(const std::string& owner) {
  std::string id = random_uuid();
  database_.run(
      "INSERT INTO sessions SELECT $1, $2, $3, coalesce(max(place), 0) + 1 FROM sessions WHERE owner = $2",
      {id, owner, now()});
  database_.run(
      "DELETE FROM sessions WHERE used_at < $2 OR (owner = $1 AND id NOT IN (SELECT id FROM sessions WHERE "
      "owner = $1 ORDER BY used_at DESC, place DESC LIMIT $3))",
      {owner, now() - millis(idle_limit), per_owner});
  return id;
}

bool Sessions::use(const std::string& id, const std::string& owner) {
  // Most requests follow one in the same session, and then there is nothing new to write down.
  if (database_.number(
          "SELECT 1 FROM sessions AS s WHERE id = $1 AND owner = $2 AND used_at > $3 AND NOT EXISTS (SELECT "
          "1 FROM sessions WHERE owner = $2 AND id <> $1 AND used_at >= s.used_at)",
          {id, owner, now() - 1000})) {
    return true;
  }
  return database_
      .number("UPDATE sessions SET used_at = $3 WHERE id = $1 AND owner = $2 AND used_at >= $4 RETURNING 1",
              {id, owner, now(), now() - millis(idle_limit)})
      .has_value();
}

void Sessions::close(const std::string& id, const std::string& owner) {
  database_.run("DELETE FROM sessions WHERE id = $1 AND owner = $2", {id, owner});
}

}  // namespace platen::mcp
