#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>

#include "base/cancelled.h"
#include "base/error.h"
#include "base/secrets.h"
#include "jobs/job.h"
#include "store/bell.h"
#include "store/database.h"

namespace platen::jobs {

/// Which jobs to list. What is empty matches any.
struct Search {
  std::optional<std::set<std::int64_t>> site_ids;
  std::string site_slug;
  Strings statuses;
  std::optional<Strings> types;
  std::string origin;
  std::string text;
  Strings types_without_text;  ///< Whose summary and error `text` is not looked for in.
  std::optional<Millis> since;
  std::optional<Millis> until;
  std::optional<std::int64_t> batch_id;
  std::optional<std::int64_t> schedule_id;
  std::optional<std::int64_t> server_id;
  std::int64_t limit = 50;
  std::int64_t offset = 0;
};

struct Found {
  std::vector<Job> jobs;  ///< Newest first.
  std::int64_t total = 0;
  Object counts;  ///< By status, whatever statuses were asked for.
};

/// The 409 Error for a site that this job occupies.
Error conflict_with(const Job& job);

/// The stored jobs, which all processes on one store share.
class Queue {
 public:
  struct Patience {
    std::chrono::milliseconds time;
    Cancelled cancelled;
    /// If given, the wait also ends when the log has a line after this one.
    std::optional<std::int64_t> line_after;
  };

  Queue(store::Database& database, const SecretBox& secrets);

  /// Throws conflict_with() the job that its site already has.
  Job add(const Order& order);
  /// Waits its turn if its site has a job.
  Job add_behind(const Order& order);
  /// The same, unless a job of its type, site, lane and origin is waiting already: that one is returned.
  Job add_once(const Order& order);

  std::optional<Job> find(std::int64_t id);
  /// The queued and running jobs, oldest first: those that occupy one site, or all.
  std::vector<Job> active(std::optional<std::int64_t> site_id = std::nullopt);
  Found search(const Search& search);
  /// Oldest first.
  std::vector<Line> lines(std::int64_t id, std::int64_t after, std::int64_t limit);

  /// The job, once it is done or patience has run out. It is the job that ends the wait, in any process.
  Job wait(std::int64_t id, const Patience& patience);
  /// Ends every wait, now and from now on.
  void close();

  /// Cancels a queued job, or asks a running one to stop. Returns the job as it was before.
  Job cancel(std::int64_t id);
  /// Gives a held job a lane of its own.
  void release(std::int64_t id);
  void prune(Millis finished_before);

  // For the runner.
  /// Gives a queued job, or a running one that is still its earlier runner's, to this runner. False if
  /// another was first, or unless `has_room`, which is asked at the same moment.
  bool claim(Job& job, const std::string& runner, const std::function<bool()>& has_room);
  void log(std::int64_t id, const Line& line);
  void save_progress(const Job& job);
  void finish(const Job& job);
  store::Bell& bell() { return bell_; }
  const store::Location& location() const { return database_.location(); }

 private:
  struct Watch;

  Job insert(const Order& order);

  Job job_from(const store::Row& row) const;
  std::shared_ptr<Watch> watch(std::int64_t id);
  void refresh(std::int64_t id, Watch& watch);
  void wake_waiters();

  store::Database& database_;
  const SecretBox& secrets_;
  std::atomic<bool> closed_ = false;
  std::mutex mutex_;
  std::map<std::int64_t, std::weak_ptr<Watch>> watches_;
  store::Bell bell_;
  std::once_flag subscribed_;
  store::Bell::Subscription subscription_;
};

}  // namespace platen::jobs
