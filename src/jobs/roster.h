#pragma once

#include <atomic>
#include <set>
#include <thread>

#include "base/descriptor.h"
#include "store/database.h"

namespace platen::jobs {

enum class Tenure : std::uint8_t {
  permanent,     ///< A server's. When it stops, it interrupts its jobs.
  while_needed,  ///< A command's, for when no server runs. It sees the jobs through before it stops.
};

/// Which runners of a store are alive.
///
/// Beside SQLite that is the one which holds a lock file. In PostgreSQL each reports every second, and is
/// taken for dead after `time_to_be_missed`. One that has jobs and cannot report ends its process before
/// that, so that no job runs in two places.
class Roster {
 public:
  static constexpr std::chrono::seconds time_to_give_up{10};
  static constexpr std::chrono::seconds time_to_be_missed{15};

  struct View {
    std::set<std::string> living;
    bool may_start = false;  ///< This runner may take jobs.
    bool leads = false;      ///< It is the server that has run longest.
  };

  Roster(const store::Location& store, Tenure tenure);
  ~Roster();

  const std::string& id() const { return id_; }

  /// A command's runner joins only if there `is_work`.
  View look(bool is_work);
  /// Says whether this runner has jobs.
  void set_busy(bool busy) { busy_ = busy; }
  /// Lets another runner have its turn.
  void rest() { lock_ = Descriptor(); }

 private:
  void report();
  void keep_watch(const std::stop_token& stop);

  Tenure tenure_;
  std::string id_;
  std::filesystem::path lock_file_;
  Descriptor lock_;
  std::optional<store::Database> database_;  ///< Of its own, so that a report waits for no other statement.
  std::atomic<bool> busy_ = false;
  std::atomic<std::chrono::steady_clock::time_point> reported_;
  std::jthread reporter_;
  std::jthread watcher_;
};

/// How many Platens serve on a store in PostgreSQL.
std::int64_t count_servers(store::Database& database);

}  // namespace platen::jobs
