#include "hosting/schedules/schedules.h"

#include <fmt/format.h>

#include <algorithm>

#include "hosting/alerts.h"
#include "hosting/schedules/actions.h"

namespace platen::hosting {
namespace {

using store::number_in;
using store::text_in;

constexpr std::size_t skips_kept = 20;

const Routine* routine_with(std::string_view key) {
  const auto routine = std::ranges::find(routines(), key, &Routine::key);
  return routine == routines().end() ? nullptr : &*routine;
}

void record_end(const Platform& platform, const std::string& key, const char* outcome, const Object& result) {
  platform.database.run("UPDATE schedules SET outcome = $2, result = $3 WHERE key = $1",
                        {key, outcome, dump(result)});
}

/// Does one run, and stores how it went.
Fired recorded(const Platform& platform, const std::string& key, const std::function<Fired()>& work) {
  platform.database.run("UPDATE schedules SET ran_at = $2, outcome = NULL WHERE key = $1", {key, now()});
  try {
    Fired fired = work();
    Array skipped = fired.skipped;
    skipped.resize(std::min(skipped.size(), skips_kept));
    record_end(platform, key, fired.jobs.empty() && !skipped.empty() ? "skipped" : "ok",
               {{"jobs", fired.jobs.size()}, {"skipped", skipped}, {"message", nullptr}});
    return fired;
  } catch (const Error& error) {
    record_end(platform, key, "failed", {{"jobs", 0}, {"skipped", Array()}, {"message", error.sentences()}});
    throw;
  }
}

void do_routine(const Platform& platform, const Routine& routine, const Cancelled& cancelled) {
  recorded(platform, routine.key, [&] {
    routine.work(platform, cancelled);
    return Fired();
  });
}

/// Pauses a custom schedule whose key could no longer make it. Returns whether it did.
bool pause_if_disowned(const Platform& platform, const Schedule& schedule) {
  const auto key_id = integer_of(at(schedule.definition, "keyId"));
  if (!key_id || action_named(at(schedule.definition, "action")).outlives_key() ||
      platform.may_schedule(*key_id))
    return false;
  const std::string message = fmt::format(
      "The schedule {} is paused, as the key that saved it has ended or lost its rights. Enable it to take "
      "it over.",
      schedule.name());
  platform.database.transaction([&] {
    platform.database.run("UPDATE schedules SET enabled = 0 WHERE id = $1", {schedule.id});
    record_end(platform, schedule.key, "skipped", {{"jobs", 0}, {"skipped", Array()}, {"message", message}});
    raise_alert(platform, "schedule.paused", "", message);
  });
  return true;
}

/// Takes {key}.
Json run_routine(const Platform& platform, jobs::Run& run) {
  const Routine* routine = routine_with(text_of(run.parameter("key")));
  if (routine == nullptr) throw Error(404, "This Platen has no such schedule.");
  run.step(routine->name + ".");
  do_routine(platform, *routine, run.cancelled());
  return nullptr;
}

}  // namespace

Cadence Schedule::cadence(const Platform& platform) const {
  if (routine != nullptr) return routine->cadence(platform);
  return {.cron = text_of(at(definition, "cron")), .run_at = integer_of(at(definition, "runAt"))};
}

std::optional<Millis> Schedule::next_run(const Platform& platform) const {
  return enabled ? cadence(platform).next_after(counted_from) : std::nullopt;
}

std::vector<Schedule> schedules(const Platform& platform) {
  const auto read = [&] { return platform.database.run("SELECT * FROM schedules ORDER BY id"); };
  auto rows = read();
  for (const Routine& routine : routines()) {
    if (std::ranges::any_of(rows,
                            [&](const store::Row& row) { return text_in(row, "key") == routine.key; })) {
      continue;
    }
    platform.database.run("INSERT INTO schedules (key, last_run_at) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                          {routine.key, now()});
    rows = read();
  }

  std::vector<Schedule> all;
  for (const auto& row : rows) {
    const std::string sealed = text_in(row, "sealed_definition");
    Schedule schedule{
        number_in(row, "id"),
        text_in(row, "key"),
        routine_with(text_in(row, "key")),
        sealed.empty() ? Object() : parse_json(platform.secrets.open(sealed).value_or("{}")).as_object(),
        number_in(row, "enabled") != 0,
        number_in(row, "last_run_at"),
        integer_of(at(row, "ran_at")),
        text_in(row, "outcome"),
        store::json_in(row, "result")};
    // The Scheduler keeps its other tasks' times here too.
    if (schedule.routine != nullptr || !schedule.definition.empty()) all.push_back(std::move(schedule));
  }
  return all;
}

void save_schedule(const Platform& platform, Schedule& schedule) {
  if (schedule.id == 0) schedule.key = random_uuid();
  const std::string sealed =
      schedule.routine != nullptr ? "" : platform.secrets.seal(dump(schedule.definition));
  platform.database.transaction([&] {
    schedule.id =
        platform.database
            .number(
                "INSERT INTO schedules (key, last_run_at, enabled, sealed_definition) VALUES ($1, $2, $3, "
                "$4) ON CONFLICT (key) DO UPDATE SET last_run_at = greatest(schedules.last_run_at, $2), "
                "enabled = $3, sealed_definition = $4 RETURNING id",
                {schedule.key, schedule.counted_from, schedule.enabled ? 1 : 0, sealed})
            .value();
  });
}

void remove_schedule(const Platform& platform, const Schedule& schedule) {
  platform.database.run("DELETE FROM schedules WHERE id = $1", {schedule.id});
}

Fired fire(const Platform& platform, const Schedule& schedule, jobs::Order order) {
  order.schedule_id = schedule.id;
  order.needs_full = true;
  if (schedule.routine == nullptr) {
    return recorded(platform, schedule.key,
                    [&] { return queue_action(platform, schedule.definition, order); });
  }
  if (schedule.routine->queue != nullptr) {
    return recorded(platform, schedule.key, [&] { return schedule.routine->queue(platform, order); });
  }
  order.type = "schedule.run";
  order.summary = schedule.name();
  order.lane = "schedule " + schedule.key;
  order.parameters["key"] = schedule.key;
  return {{platform.jobs.add_once(order)}};
}

std::vector<jobs::Task> scheduled_tasks(const Platform& platform) {
  std::vector<jobs::Task> tasks{
      {"alerts", [&platform](Millis) { return next_alert_at(platform); },
       [&platform](const Cancelled& stopping) { deliver_alerts(platform, stopping); }}};
  for (const Schedule& schedule : schedules(platform)) {
    const auto work = [&platform, schedule](const Cancelled& stopping) {
      if (schedule.routine != nullptr && schedule.routine->work != nullptr) {
        do_routine(platform, *schedule.routine, stopping);
      } else if (!pause_if_disowned(platform, schedule)) {
        fire(platform, schedule,
             {.origin = "schedule",
              .created_by = schedule.routine != nullptr ? "Platen" : "schedule " + schedule.name()});
      }
    };
    if (schedule.enabled) {
      tasks.push_back(
          {schedule.key,
           [cadence = schedule.cadence(platform)](Millis last_run) { return cadence.next_after(last_run); },
           work});
    }
  }
  return tasks;
}

void add_schedule_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "schedule.run",
                   .label = "Run a schedule",
                   .description = "Does now what a built-in schedule does in the background.",
                   .work = bound(platform, run_routine),
                   .recover = bound(platform, run_routine),
                   .limit = std::chrono::hours(6)});
}

}  // namespace platen::hosting
