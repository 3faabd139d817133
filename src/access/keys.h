#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "access/level.h"
#include "base/clock.h"
#include "store/database.h"

namespace platen::access {

/// The sites that someone reaches, by id. Without a value: all of them, and those connected later.
using SiteIds = std::optional<std::set<std::int64_t>>;

struct Key {
  std::int64_t id = 0;
  std::string name;
  Level level = Level::read;
  SiteIds sites;
  bool asks_first = false;  ///< See gate::Approvals.
  Millis created_at = 0;
  std::optional<Millis> expires_at;
  std::optional<Millis> revoked_at;
  std::optional<Millis> used_at;

  /// "active", "expired" or "revoked".
  std::string state() const;
};

/// Platen's own bearer tokens. Only their hashes are stored.
class Keys {
 public:
  static constexpr std::string_view prefix = "platen_";

  explicit Keys(store::Database& database) : database_(database) {}

  /// Returns the token, which cannot be had again. No active key may have the name already.
  std::string create(const Key& key);
  /// Without those of OAuth connections.
  std::vector<Key> list();
  std::optional<Key> find(std::int64_t id);
  std::optional<Key> active_key(const std::string& name);
  /// Stores the time as its used_at, to the minute, if the store can be written.
  void note_use(const Key& key);
  /// Stores its level, sites and asks_first.
  void set_rights(const Key& key);
  void revoke(const std::string& name);
  /// Throws a 401 Error that says why the token is no good.
  Key verify(const std::string& token);

 private:
  store::Database& database_;
};

}  // namespace platen::access
