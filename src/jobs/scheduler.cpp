#include "jobs/scheduler.h"

#include <fmt/format.h>

#include <condition_variable>

#include "base/error.h"
#include "base/log.h"

namespace platen::jobs {
namespace {

using namespace std::chrono_literals;

void logging_failure(const std::string& key, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    log_warning(fmt::format("The task {} failed. {}", key, error.sentences()));
  } catch (const std::exception& fault) {
    log_error(fmt::format("The task {} failed: {}", key, fault.what()));
  }
}

}  // namespace

Scheduler::Scheduler(store::Database& database, std::function<std::vector<Task>()> tasks,
                     std::function<bool()> in_charge)
    : database_(database),
      tasks_(std::move(tasks)),
      in_charge_(std::move(in_charge)),
      thread_([this](const std::stop_token& stop) { keep_looking(stop); }) {}

void Scheduler::keep_looking(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!stop.stop_requested()) {
    const bool in_charge = in_charge_();
    std::vector<Task> tasks;
    if (in_charge) logging_failure("of reading the schedules", [&] { tasks = tasks_(); });
    for (const Task& task : tasks) logging_failure(task.key, [&] { start_if_due(task, stop); });
    never.wait_for(lock, stop, in_charge ? 1s : 50ms, [] { return false; });
  }
}

void Scheduler::start_if_due(const Task& task, const std::stop_token& stop) {
  std::future<void>& run = runs_[task.key];
  if (run.valid() && run.wait_for(0s) != std::future_status::ready) return;
  const auto last_run = database_.number("SELECT last_run_at FROM schedules WHERE key = $1", {task.key});
  const bool due =
      (task.at_start && !run.valid()) || (last_run && task.next(*last_run).value_or(now() + 1) <= now());
  if (!due && last_run && *last_run <= now()) return;
  // Of two Platens that both take themselves to be in charge, one finds that the time has changed.
  const auto is_ours = database_.number(
      "INSERT INTO schedules (key, last_run_at) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET "
      "last_run_at = $2 WHERE schedules.last_run_at = $3 RETURNING 1",
      {task.key, now(), last_run});
  if (!due || !is_ours) return;
  run = std::async(std::launch::async, [task, stop] {
    logging_failure(task.key, [&] { task.work([stop] { return stop.stop_requested(); }); });
  });
}

}  // namespace platen::jobs
