#pragma once

#include <chrono>
#include <string>

#include "store/database.h"

namespace platen::mcp {

/// The HTTP sessions of the revisions that have them. They are stored, so they outlive a restart.
class Sessions {
 public:
  static constexpr std::chrono::hours idle_limit{24};
  static constexpr int per_owner = 32;

  explicit Sessions(store::Database& database) : database_(database) {}

  /// Past `per_owner`, this ends the owner's session that has been idle longest.
  std::string open(const std::string& owner);
  /// False if the session is unknown, has expired or is someone else's.
  bool use(const std::string& id, const std::string& owner);
  void close(const std::string& id, const std::string& owner);

 private:
  store::Database& database_;
};

}  // namespace platen::mcp
