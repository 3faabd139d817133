#pragma once

#include <condition_variable>
#include <thread>

#include "jobs/roster.h"
#include "jobs/run.h"

namespace platen::jobs {

/// What a runner must know of the servers that jobs work on.
struct Workplaces {
  /// False if this process has no way to its server, so that it is left to another.
  std::function<bool(const Job&)> reaches = [](const Job&) { return true; };
  /// Throws an Error if the job cannot begin.
  std::function<void(const Job&)> check = [](const Job&) {};
  /// Waits until the job's server answers, and all that an earlier attempt began there has ended. False if
  /// the job is stopped first.
  std::function<bool(Run&)> clear = [](Run&) { return true; };
};

/// Runs the queue's jobs: one at a time for each site or lane, and side by side for different ones. A job
/// that is marked running, and whose runner is not on the Roster, was cut short and is recovered. So is one
/// that loses its server.
class Runner {
 public:
  static constexpr int max_jobs = 32;
  static constexpr int max_heavy_jobs = 2;  ///< On each server.

  Runner(Queue& queue, const Types& types, Tenure tenure, Workplaces workplaces = {});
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
  /// How many of them are running, by server.
  std::map<std::int64_t, int> heavy_jobs_in(const std::vector<Job>& jobs) const;
  void launch(Job job, const Type& type);
  Json carry_out(Run& run, const Type& type, bool recovers) const;
  /// The job with its verdict.
  Job attempt(Run& run, const Type& type, bool recovers);
  void perform(Run& run, const Type& type, bool recovers);
  void poke();

  Queue& queue_;
  const Types& types_;
  Tenure tenure_;
  Workplaces workplaces_;
  Roster roster_;
  std::atomic<bool> in_charge_ = false;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::condition_variable poked_;
  bool has_news_ = false;
  std::map<std::int64_t, Active> active_;
  store::Bell::Subscription subscription_;
  std::jthread thread_;
};

/// The declaration of a job's type.
const Type& type_of(const Types& types, const Job& job);

/// The id of the job that this thread is doing, or 0.
std::int64_t current_job();

}  // namespace platen::jobs
