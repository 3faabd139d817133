#include "access/keys.h"

#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/log.h"
#include "base/pattern.h"
#include "base/secrets.h"

namespace platen::access {
namespace {

Key key_from(const store::Row& row) {
  Key key{.id = store::number_in(row, "id"),
          .name = store::text_in(row, "name"),
          .level = parse_level(store::text_in(row, "level")),
          .asks_first = store::number_in(row, "asks_first") != 0,
          .created_at = store::number_in(row, "created_at"),
          .expires_at = integer_of(row.at("expires_at")),
          .revoked_at = integer_of(row.at("revoked_at")),
          .used_at = integer_of(row.at("used_at"))};
  const Json sites = parse_json(store::text_in(row, "site_ids"));
  if (!sites.is_null()) key.sites = boost::json::value_to<std::set<std::int64_t>>(sites);
  return key;
}

std::string site_ids_of(const Key& key) {
  return dump(key.sites ? boost::json::value_from(*key.sites) : Json());
}

}  // namespace

std::string Key::state() const {
  if (revoked_at) return "revoked";
  return expires_at && *expires_at <= now() ? "expired" : "active";
}

std::string Keys::create(const Key& key) {
  static const Pattern printable(R"(\PC{1,64})");
  if (!printable.matches(key.name)) {
    throw Error(400, "A key's name must be 1 to 64 printable characters.",
                "Name it after the assistant that gets it.");
  }
  if (key.state() != "active") {
    throw Error(400, "That expiry time has passed.", "Give a later one, such as 30d.");
  }
  std::string token = std::string(prefix) + random_token();
  database_.transaction([&] {
    if (active_key(key.name)) {
      throw Error(409, fmt::format("There is already a key named \"{}\".", key.name),
                  "Choose another name, or revoke that key first.");
    }
    database_.run(
        "INSERT INTO keys (name, hash, level, site_ids, asks_first, created_at, expires_at) VALUES ($1, $2, "
        "$3, $4, $5, $6, $7)",
        {key.name, hash_of(token), name_of(key.level), site_ids_of(key), key.asks_first ? 1 : 0, now(),
         key.expires_at});
  });
  return token;
}

std::vector<Key> Keys::list() {
  std::vector<Key> keys;
  for (const auto& row :
       database_.run("SELECT * FROM keys WHERE id NOT IN (SELECT key_id FROM connections) ORDER BY id")) {
    keys.push_back(key_from(row));
  }
  return keys;
}

std::optional<Key> Keys::find(std::int64_t id) {
  const auto rows = database_.run("SELECT * FROM keys WHERE id = $1", {id});
  return rows.empty() ? std::nullopt : std::optional(key_from(rows.front()));
}

void Keys::note_use(const Key& key) {
  if (key.used_at > now() - millis(std::chrono::minutes(1))) return;
  try {
    database_.run("UPDATE keys SET used_at = $2 WHERE id = $1", {key.id, now()});
  } catch (const Error& error) {
    log_warning("A key's use could not be noted: " + error.sentences());
  }
}

void Keys::set_rights(const Key& key) {
  database_.transaction([&] {
    database_.run("UPDATE keys SET level = $2, site_ids = $3, asks_first = $4 WHERE id = $1",
                  {key.id, name_of(key.level), site_ids_of(key), key.asks_first ? 1 : 0});
  });
}

void Keys::revoke(const std::string& name) {
  database_.transaction([&] {
    const auto key = active_key(name);
    // The name is not repeated, since people paste the token here.
    if (!key) throw Error(404, "No active key has that name.", "`platen key list` shows the names.");
    database_.run("UPDATE keys SET revoked_at = $2 WHERE id = $1", {key->id, now()});
  });
}

Key Keys::verify(const std::string& token) {
  const std::string hint = "Make a new one with `platen key create NAME`.";
  const auto rows = database_.run("SELECT * FROM keys WHERE hash = $1", {hash_of(token)});
  if (rows.empty()) throw Error(401, "This is not a key of this Platen.", hint);
  Key key = key_from(rows.front());
  if (key.revoked_at) throw Error(401, "This key has been revoked.", hint);
  if (key.state() != "active") throw Error(401, "This key has expired.", hint);
  return key;
}

std::optional<Key> Keys::active_key(const std::string& name) {
  for (const auto& row : database_.run("SELECT * FROM keys WHERE name = $1", {name})) {
    if (Key key = key_from(row); key.state() == "active") return key;
  }
  return std::nullopt;
}

}  // namespace platen::access
