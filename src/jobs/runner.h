#pragma once

#include <condition_variable>
#include <thread>

#include "jobs/run.h"

namespace platen::jobs {

/// Runs the queue's jobs: one at a time for each site or lane, and side by side for different ones.
///
/// Of all the processes on one store, only the one that holds the lock file runs jobs. So whoever takes the
/// lock knows that any job which is marked running was cut short, and recovers it.
class Runner {
 public:
  static constexpr int max_jobs = 32;
  static constexpr int max_heavy_jobs = 2;

  enum class Tenure : std::uint8_t {
    permanent,     ///< A server's. When it stops, it interrupts its jobs.
    while_needed,  ///< A command's, for when no server runs. It sees the jobs through before it stops.
  };

  Runner(Queue& queue, const Types& types, std::filesystem::path lock_file, Tenure tenure);
  ~Runner();

  bool is_in_charge() const { return in_charge_; }

 private:
  struct Active {
    std::unique_ptr<Run> run;
    const Type* type = nullptr;
    bool recovers = false;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void keep_dispatching();
  /// Returns whether this runner has work left.
  bool dispatch(bool stopping);
  void launch(const Job& job, const Type& type);
  /// The job with its verdict.
  Job attempt(Run& run, const Type& type, bool recovers);
  void perform(Run& run, const Type& type, bool recovers);
  void poke();

  Queue& queue_;
  const Types& types_;
  std::filesystem::path lock_file_;
  Tenure tenure_;
  Descriptor lock_;
  std::atomic<bool> in_charge_ = false;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::condition_variable poked_;
  bool has_news_ = false;
  std::map<std::int64_t, Active> active_;
  Bell::Subscription subscription_;
  std::jthread thread_;
};

/// The declaration of a job's type.
const Type& type_of(const Types& types, const Job& job);

}  // namespace platen::jobs
