#include "jobs/runner.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "base/process.h"

namespace platen::jobs {
namespace {

using namespace std::chrono_literals;

/// No bell tells that another runner has died.
constexpr auto retry_interval = 1s;

/// The job stays marked as running.
struct LeftToNext : std::exception {};

thread_local std::int64_t job_of_thread = 0;

std::chrono::minutes limit_of(const Job& job, const Type& type) {
  return std::chrono::minutes(integer_of(at(job.parameters, "timeoutMin")).value_or(type.limit.count()));
}

}  // namespace

const Type& type_of(const Types& types, const Job& job) {
  static const Type unknown{.work = [](Run&) -> Json {
                              throw Error(500, "This Platen does not know that kind of job.", "Upgrade it.");
                            },
                            .withheld = true};
  const auto type = std::ranges::find(types, job.type, &Type::name);
  return type != types.end() ? *type : unknown;
}

Runner::Runner(Queue& queue, const Types& types, Tenure tenure, Workplaces workplaces)
    : queue_(queue),
      types_(types),
      tenure_(tenure),
      workplaces_(std::move(workplaces)),
      roster_(queue.location(), tenure),
      subscription_(queue.bell().subscribe([this] { poke(); })),
      thread_([this] { keep_dispatching(); }) {}

Runner::~Runner() {
  stopping_ = true;
  poke();
}

void Runner::poke() {
  const std::scoped_lock lock(mutex_);
  has_news_ = true;
  poked_.notify_one();
}

void Runner::keep_dispatching() {
  for (;;) {
    const bool stopping = stopping_;
    try {
      if (!dispatch(stopping) && stopping) return;
    } catch (const std::exception& failure) {
      log_warning(fmt::format("Jobs cannot be started. {}", failure.what()));
      if (stopping && active_.empty()) return;
    }
    std::unique_lock lock(mutex_);
    poked_.wait_for(lock, retry_interval, [&] { return std::exchange(has_news_, false); });
  }
}

bool Runner::dispatch(bool stopping) {
  std::erase_if(active_, [](const auto& entry) { return entry.second.done.load(); });
  roster_.set_busy(!active_.empty());
  if (stopping && tenure_ == Tenure::permanent) {
    for (auto& [id, active] : active_) active.run->interrupt();
    return !active_.empty();
  }
  // In this order, because a runner is on the roster before it takes a job.
  const auto jobs = queue_.active();
  const Roster::View view = roster_.look(!jobs.empty());
  in_charge_ = view.leads;

  std::set<std::string> busy_lanes;
  auto heavy = heavy_jobs_in(jobs);
  for (const Job& job : jobs) {
    const bool its_turn = busy_lanes.insert(job.lane.empty() ? std::to_string(job.site_id) : job.lane).second;
    const bool is_anothers =
        job.status == Status::running && job.runner != roster_.id() && view.living.contains(job.runner);
    if (const auto active = active_.find(job.id); active != active_.end()) {
      if (job.cancel_requested && !active->second.recovers) active->second.run->interrupt();
    } else if (view.may_start && its_turn && !is_anothers && std::ssize(active_) < max_jobs &&
               workplaces_.reaches(job)) {
      const Type& type = type_of(types_, job);
      if (job.status == Status::running || !type.heavy || heavy[job.server_id]++ < max_heavy_jobs)
        launch(job, type);
    }
  }
  if (jobs.empty() && active_.empty() && tenure_ == Tenure::while_needed) roster_.rest();
  return (view.may_start && !jobs.empty()) || !active_.empty();
}

std::map<std::int64_t, int> Runner::heavy_jobs_in(const std::vector<Job>& jobs) const {
  std::map<std::int64_t, int> by_server;
  for (const Job& job : jobs) {
    if (job.status == Status::running && type_of(types_, job).heavy) ++by_server[job.server_id];
  }
  return by_server;
}

void Runner::launch(Job job, const Type& type) {
  const bool recovers = job.status == Status::running;
  // Another runner may have started some since they were counted.
  const auto has_room = [&] {
    return recovers || !type.heavy || heavy_jobs_in(queue_.active())[job.server_id] < max_heavy_jobs;
  };
  if (!queue_.claim(job, roster_.id(), has_room)) return;
  roster_.set_busy(true);
  Active& active = active_[job.id];
  active.run = std::make_unique<Run>(queue_, job, limit_of(job, type));
  active.type = &type;
  active.recovers = recovers;
  active.thread = std::jthread([this, &active] {
    job_of_thread = active.run->job().id;
    perform(*active.run, *active.type, active.recovers);
    active.done = true;
    poke();
  });
}

Json Runner::carry_out(Run& run, const Type& type, bool recovers) const {
  if (recovers && !type.recover) throw stopped_midway("Check what it did before you repeat it.");
  if (recovers) run.warn("Platen stopped while this job was running, and now recovers it.");
  try {
    if (!recovers) workplaces_.check(run.job());
  } catch (const Error&) {
    if (type.withdraw) type.withdraw(run.job());
    throw;
  }
  std::optional<Error> loss;
  for (;; recovers = true) {
    try {
      if (recovers && !workplaces_.clear(run)) {
        if (stopping_ && tenure_ == Tenure::permanent) throw LeftToNext();
        throw Error(502, "The job's server did not answer again, so the job was not recovered.",
                    "Once it does, reconcile the site, and check what the job did.");
      }
      return recovers ? type.recover(run) : type.work(run);
    } catch (const Error& error) {
      if (loss && at(error.details(), "stoppedMidway") == true)
        throw Error(loss->status(), loss->what(), error.hint());
      // A job in a lane that several sites share would hold up those of other servers.
      const bool has_lost_site = run.job().site_id != 0 && run.job().lane.empty() &&
                                 at(error.details(), "unreachableServerId") == run.job().server_id;
      if (!type.recover || !has_lost_site || run.cancelled()()) throw;
      run.warn("The job is recovered once its server answers again.", error);
      loss = error;
    }
  }
}

Job Runner::attempt(Run& run, const Type& type, bool recovers) {
  Job job = run.job();
  job.status = Status::failed;
  try {
    job.result = carry_out(run, type, recovers);
    job.status = Status::succeeded;
  } catch (const LeftToNext&) {
    job.status = Status::running;
  } catch (const Interrupted&) {
    if (run.is_overdue()) {
      job.error =
          fmt::format("The job ran past its limit of {} min, and was stopped.", limit_of(job, type).count());
    } else if (stopping_ && tenure_ == Tenure::permanent) {
      job.error = stopped_midway("Start it again.").sentences();
    } else {
      job.status = Status::canceled;
    }
  } catch (const Error& error) {
    job.error = error.sentences();
    job.error_output = text_of(at(error.details(), "output"));
    job.result = at(error.details(), "result");
  } catch (const std::exception& fault) {
    log_error(fmt::format("Job {} failed: {}", job.id, fault.what()));
    job.error = "This is a fault in Platen; its log has the cause.";
  }
  return job;
}

void Runner::perform(Run& run, const Type& type, bool recovers) {
  const Job job = attempt(run, type, recovers);
  run.flush();
  if (job.status == Status::running) return;
  if (job.status == Status::failed) run.fail(job.error);
  if (job.status == Status::canceled) run.warn("The job was cancelled.");
  // On a full disk the verdict waits for room. If Platen stops first, the next one recovers the job.
  for (;; std::this_thread::sleep_for(retry_interval)) {
    try {
      queue_.finish(job);
      return;
    } catch (const Error& error) {
      log_warning(fmt::format("The end of job {} cannot be stored yet. {}", job.id, error.sentences()));
      if (stopping_ && tenure_ == Tenure::permanent) return;
    }
  }
}

std::int64_t current_job() {
  return job_of_thread;
}

}  // namespace platen::jobs
