// Schedules, built in and custom: their records, and their runs.
#pragma once

#include "hosting/schedules/routines.h"
#include "jobs/scheduler.h"

namespace platen::hosting {

struct Schedule {
  std::int64_t id = 0;
  std::string key;
  const Routine* routine = nullptr;  ///< Of a built-in one.
  Object definition;  ///< Of a custom one: {name, description, action, target, params, cron, runAt,
                      ///< createdBy, keyId}. The last is of the key that last saved it.
  bool enabled = true;
  Millis counted_from = 0;  ///< The next run is the first after this.
  std::optional<Millis> ran_at;
  std::string outcome;  ///< ok, skipped or failed; "" while it runs.
  Json result;

  std::string name() const { return routine != nullptr ? routine->name : text_of(at(definition, "name")); }
  Cadence cadence(const Platform& platform) const;
  std::optional<Millis> next_run(const Platform& platform) const;
};

/// By id.
std::vector<Schedule> schedules(const Platform& platform);
/// Stores its definition, whether it is enabled, and what it counts from. With id 0 it is a new one.
void save_schedule(const Platform& platform, Schedule& schedule);
void remove_schedule(const Platform& platform, const Schedule& schedule);

/// Runs it now, whether or not it is enabled, as jobs that `order` says who asks for.
Fired fire(const Platform& platform, const Schedule& schedule, jobs::Order order);

/// All that a server's Scheduler is to do, but for upkeep().
std::vector<jobs::Task> scheduled_tasks(const Platform& platform);

}  // namespace platen::hosting
