#pragma once

#include "gate/caller.h"
#include "store/database.h"

namespace platen::gate {

/// The record of requests to the panel that came with a bearer token. It holds no query and no body.
class Audit {
 public:
  static constexpr std::int64_t max_rows = 100'000;

  struct Entry {
    std::string via;  ///< api or mcp.
    std::string method;
    std::string path;
    int status = 0;
    Millis began = now();
  };

  /// What is empty matches any.
  struct Search {
    std::optional<std::int64_t> key_id;
    std::string outcome;  ///< ok, denied or error.
    std::string method;
    std::string via;
    std::string text;
    Millis since = 0;
    std::int64_t limit = 50;
    std::int64_t offset = 0;
  };

  explicit Audit(store::Database& database) : database_(database) {}

  /// Does nothing for a caller without a Bearer. A failure is logged, as the call has happened all the same.
  void record(const Caller& caller, const Entry& entry);
  /// Newest first, as the API shows them.
  Array find(const Search& search);
  std::int64_t count(const Search& search);
  std::optional<Millis> last_use(std::int64_t key_id);
  /// Returns how many rows went.
  std::int64_t remove_before(Millis time);

 private:
  store::Database& database_;
};

}  // namespace platen::gate
