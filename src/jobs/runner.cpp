#include "jobs/runner.h"

#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "base/log.h"
#include "base/process.h"

namespace platen::jobs {
namespace {

using namespace std::chrono_literals;

/// No bell tells that the holder of the lock has died.
constexpr auto retry_interval = 1s;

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

Runner::Runner(Queue& queue, const Types& types, std::filesystem::path lock_file, Tenure tenure)
    : queue_(queue),
      types_(types),
      lock_file_(std::move(lock_file)),
      tenure_(tenure),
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
  if (stopping && tenure_ == Tenure::permanent) {
    for (auto& [id, active] : active_) active.run->interrupt();
    return !active_.empty();
  }
  if (!lock_ && (tenure_ == Tenure::permanent || !queue_.active().empty())) {
    lock_ = lock_file(lock_file_, LOCK_EX | LOCK_NB);
  }
  in_charge_ = static_cast<bool>(lock_);
  if (!lock_) return false;

  std::set<std::string> busy_lanes;
  auto heavy = std::ranges::count_if(active_, [](const auto& entry) { return entry.second.type->heavy; });
  for (const Job& job : queue_.active()) {
    const bool its_turn = busy_lanes.insert(job.lane.empty() ? std::to_string(job.site_id) : job.lane).second;
    const Type& type = type_of(types_, job);
    if (const auto active = active_.find(job.id); active != active_.end()) {
      if (job.cancel_requested && !active->second.recovers) active->second.run->interrupt();
    } else if (its_turn && std::ssize(active_) < max_jobs && (!type.heavy || heavy++ < max_heavy_jobs)) {
      launch(job, type);
    }
  }
  if (busy_lanes.empty() && active_.empty() && tenure_ == Tenure::while_needed) lock_ = Descriptor();
  return !busy_lanes.empty() || !active_.empty();
}

void Runner::launch(const Job& job, const Type& type) {
  const bool recovers = job.status == Status::running;
  Job started = job;
  if (!recovers && !queue_.start(started)) return;
  Active& active = active_[job.id];
  active.run = std::make_unique<Run>(queue_, started, limit_of(job, type));
  active.type = &type;
  active.recovers = recovers;
  active.thread = std::jthread([this, &active] {
    perform(*active.run, *active.type, active.recovers);
    active.done = true;
    poke();
  });
}

Job Runner::attempt(Run& run, const Type& type, bool recovers) {
  Job job = run.job();
  job.status = Status::failed;
  try {
    if (recovers && !type.recover) throw stopped_midway("Check what it did before you repeat it.");
    if (recovers) run.warn("Platen stopped while this job was running, and now recovers it.");
    job.result = recovers ? type.recover(run) : type.work(run);
    job.status = Status::succeeded;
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

}  // namespace platen::jobs
