#include "mcp/sessions.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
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
  const auto is_news = database_.number(
      "SELECT used_at <= $3 OR EXISTS (SELECT 1 FROM sessions WHERE owner = $2 AND id <> $1 AND used_at >= "
      "s.used_at) FROM sessions AS s WHERE id = $1 AND owner = $2 AND used_at >= $4",
      {id, owner, now() - 1000, now() - millis(idle_limit)});
  // Most requests follow one in the same session, and then there is nothing to write down.
  if (is_news != 1) return is_news.has_value();
  try {
    database_.run("UPDATE sessions SET used_at = $2 WHERE id = $1", {id, now()});
  } catch (const Error& error) {
    log_warning("A session's use could not be noted: " + error.sentences());
  }
  return true;
}

void Sessions::close(const std::string& id, const std::string& owner) {
  database_.run("DELETE FROM sessions WHERE id = $1 AND owner = $2", {id, owner});
}

}  // namespace platen::mcp
