// Schedules, built in and custom.
#include "hosting/schedules/schedules.h"

#include <fmt/format.h>

#include <algorithm>

#include "hosting/schedules/actions.h"
#include "hosting/visit.h"
#include "jobs/cron.h"
#include "jobs/runner.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Action;
using hosting::Schedule;

constexpr int least_gap_minutes = 5;
constexpr int most_custom_schedules = 100;

/// An action that an endpoint also does takes what that takes.
Schema params_schema(const Action& action) {
  const Object endpoints{
      {"backup", "backups"}, {"wp.cli", "wp/cli"}, {"site.shell", "shell"}, {"wp.rest", "wp/rest"}};
  Object schema{{"properties", Object()}, {"additionalProperties", false}};
  if (endpoints.contains(action.name)) {
    schema = find_operation("POST", "/api/sites/:slug/" + text_of(endpoints.at(action.name)))
                 ->operation->body_schema.json();
    schema["properties"].as_object().erase("async");
  }
  if (action.name == "wp.update") {
    for (const auto& [name, preset] : Object{{"plugins", true},
                                             {"themes", true},
                                             {"core", false},
                                             {"onlyVulnerable", false},
                                             {"backupFirst", true},
                                             {"healthCheck", true}}) {
      schema["properties"].as_object()[name] = Object{{"type", "boolean"}, {"default", preset}};
    }
  }
  return Schema(schema);
}

Strings targets_of(const Action& action) {
  return action.is_of_panel() ? Strings{"panel"} : Strings{"sites", "server", "all"};
}

Object describe(const Call& call, const Schedule& schedule, const std::vector<jobs::Job>& active) {
  const Object& definition = schedule.definition;
  const bool is_custom = schedule.routine == nullptr;
  Json params = at(definition, "params");
  if (at(params, "auth").is_object()) params.at("auth").as_object().erase("applicationPassword");
  if (is_custom && !call.has(Level::manage) &&
      jobs::type_of(call.services().job_types,
                    {{.type = hosting::action_named(at(definition, "action")).job_type}})
          .withheld) {
    params = nullptr;
  }

  const hosting::Cadence cadence = schedule.cadence(call.platform());
  const bool is_running = (schedule.ran_at && schedule.outcome.empty()) ||
                          std::ranges::count(active, schedule.id, &jobs::Job::schedule_id) > 0;
  return {{"id", schedule.id},
          {"key", or_null(is_custom ? "" : schedule.key)},
          {"kind", is_custom ? "custom" : "builtin"},
          {"name", schedule.name()},
          {"description", at(definition, "description")},
          {"action", at(definition, "action")},
          {"target", at(definition, "target")},
          {"params", params},
          {"cadence", Object{{"cron", or_null(cadence.cron)},
                             {"everyMs", or_null(cadence.every)},
                             {"runAt", or_null(cadence.run_at)}}},
          {"enabled", schedule.enabled},
          {"pausable", is_custom || schedule.routine->pausable},
          {"running", is_running},
          {"nextRunAt", or_null(schedule.next_run(call.platform()))},
          {"lastRunAt", or_null(schedule.ran_at)},
          {"lastOutcome", or_null(schedule.outcome)},
          {"lastResult", schedule.result},
          {"createdBy", at(definition, "createdBy")}};
}

Reply answer_with(const Call& call, const Schedule& schedule) {
  return {.body = Object{{"schedule", describe(call, schedule, call.platform().jobs.active())}}};
}

Schedule schedule_of(const Call& call) {
  for (Schedule& schedule : hosting::schedules(call.platform())) {
    if (std::to_string(schedule.id) == call.text("id") ||
        (schedule.routine != nullptr && schedule.key == call.text("id"))) {
      return std::move(schedule);
    }
  }
  throw Error(404, fmt::format("There is no schedule {}.", call.text("id")),
              "GET /api/schedules lists them.");
}

void require_level_for(const Call& call, const Schedule& schedule) {
  if (schedule.routine != nullptr) {
    call.require(Level::full, "A built-in schedule");
  } else if (hosting::action_named(at(schedule.definition, "action")).takes_backups) {
    call.require(Level::full, "A schedule that takes backups");
  }
}

void check_target(const Call& call, const Action& action, Object& target) {
  const std::string kind = text_of(at(target, "kind"));
  if (!contains(targets_of(action), kind)) {
    throw Error(400,
                fmt::format("target.kind must be {} for {}.", join(targets_of(action), " or "), action.name));
  }
  const char* field = kind == "sites" ? "slugs" : kind == "server" ? "serverId" : "kind";
  if (is_blank(at(target, field))) {
    throw Error(400, fmt::format("target.{} is required for the kind {}.", field, kind));
  }
  target = pick(target, {"kind", field});
  if (kind == "server" && !call.platform().servers.find(integer_of(at(target, field)).value_or(0))) {
    throw Error(400, "target.serverId names no server.", "GET /api/servers lists them.");
  }
  for (const auto& slug : texts_of(at(call.input("target"), "slugs"))) {
    if (!call.platform().records.find(slug)) {
      throw Error(400, fmt::format("There is no site \"{}\".", shorten(slug, 60)),
                  "GET /api/sites lists them.");
    }
  }
}

void check_params(const Action& action, Object& params, const Json& earlier) {
  // It is never shown, so a client that edits the rest cannot send it again.
  if (const Json& user = at(params, "auth", "username");
      user.is_string() && user == at(earlier, "auth", "username")) {
    params["auth"].as_object().emplace("applicationPassword", at(earlier, "auth", "applicationPassword"));
  }
  if (at(params, "args").is_string()) throw Error(400, "params.args must be an array.");
  const Schema schema = params_schema(action);
  if (const auto reason = schema.conform(params)) {
    throw Error(400, "In params: " + *reason, "GET /api/schedules/actions has their schema.");
  }
  schema.add_defaults(params);
  if (action.name == "wp.cli") params["args"] = array_of(checked_wp_words(params, true));
  if (action.name == "wp.rest") hosting::check_rest_call(params);
}

void check_cadence(const Call& call, Object& definition) {
  const bool has_cron = !call.input("cron").is_null();
  const bool has_time = !call.input("runAt").is_null();
  if (has_cron != has_time) definition.erase(has_cron ? "runAt" : "cron");
  if (at(definition, "cron").is_null() == at(definition, "runAt").is_null()) {
    throw Error(400, "Give one of cron and runAt.");
  }
  if (has_time && call.number("runAt") <= now()) {
    throw Error(400, fmt::format("runAt is {}, which has passed.", format_time(call.number("runAt").value())),
                "Give it in Unix milliseconds.");
  }
  if (!has_cron) return;
  const jobs::Cron cron(call.text("cron"));
  if (!cron.next_after(now())) throw Error(400, "The day that cron names never comes.");
  if (cron.shortest_gap() < least_gap_minutes) {
    throw Error(400, fmt::format("Runs must be at least {} minutes apart.", least_gap_minutes));
  }
}

/// Gives a schedule what the body says, checks it and stores it.
Reply save(const Call& call, Schedule schedule) {
  const Schedule earlier = schedule;
  Object changes = call.body();
  if (changes.erase("enabled") > 0) schedule.enabled = call.flag("enabled");
  if (schedule.routine != nullptr) {
    if (!changes.empty()) {
      throw Error(400, "A built-in schedule takes only enabled.", "Its times are among the settings.");
    }
    if (!schedule.enabled && !schedule.routine->pausable) {
      throw Error(400, fmt::format("{} cannot be paused.", schedule.key));
    }
  } else {
    Object& definition = schedule.definition;
    if (changes.contains("action") && changes["action"] != at(definition, "action")) {
      definition["params"] = Object();
    }
    assign(definition, changes);
    definition["keyId"] = or_null(call.caller().key_id);
    require_level_for(call, schedule);
    const Action& action = hosting::action_named(at(definition, "action"));
    check_target(call, action, definition["target"].as_object());
    check_params(action, definition["params"].as_object(), at(earlier.definition, "params"));
    check_cadence(call, definition);
  }
  // What would have run while it was off, or at its earlier times, is not made up.
  if (!earlier.enabled ||
      pick(schedule.definition, {"cron", "runAt"}) != pick(earlier.definition, {"cron", "runAt"})) {
    schedule.counted_from = now();
  }
  hosting::save_schedule(call.platform(), schedule);
  return answer_with(call, schedule);
}

Reply create(Call& call) {
  if (std::ranges::count(hosting::schedules(call.platform()), nullptr, &Schedule::routine) >=
      most_custom_schedules) {
    throw Error(409, fmt::format("There are {} custom schedules already.", most_custom_schedules),
                "Delete one.");
  }
  return save(call, {.definition = {{"createdBy", call.caller().name}}});
}

Schedule changeable_schedule(const Call& call) {
  Schedule schedule = schedule_of(call);
  require_level_for(call, schedule);
  return schedule;
}

Reply remove(Call& call) {
  const Schedule schedule = changeable_schedule(call);
  if (schedule.routine != nullptr) {
    throw Error(400, "A built-in schedule cannot be deleted.", "Pause it with enabled: false.");
  }
  hosting::remove_schedule(call.platform(), schedule);
  return {};
}

Reply run(Call& call) {
  const hosting::Fired fired = hosting::fire(call.platform(), changeable_schedule(call), call.order("", ""));
  return {.body = Object{{"jobs", call.describe(fired.jobs)},
                         {"skipped", fired.skipped},
                         {"running", !fired.jobs.empty()}}};
}

Reply list_schedules(Call& call) {
  const auto active = call.platform().jobs.active();
  return {.body =
              Object{{"items", array_from(hosting::schedules(call.platform()), [&](const Schedule& schedule) {
                        return describe(call, schedule, active);
                      })}}};
}

Reply list_actions(Call& call) {
  const auto describe_action = [&](const Action& action) {
    const jobs::Type& type = jobs::type_of(call.services().job_types, {{.type = action.job_type}});
    return Object{{"action", action.name},
                  {"label", action.label},
                  {"description", type.description},
                  {"category", type.category()},
                  {"targets", array_of(targets_of(action))},
                  {"jobType", action.job_type},
                  {"paramsSchema", params_schema(action).json()}};
  };
  const Object& body = find_operation("POST", "/api/schedules")->operation->body_schema.json();
  return {.body = Object{{"actions", array_from(hosting::schedule_actions(), describe_action)},
                         {"targetSchema", at(body, "properties", "target")},
                         {"createBodySchema", body},
                         {"minGapMinutes", least_gap_minutes},
                         {"maxCustomSchedules", most_custom_schedules},
                         {"timezone", jobs::time_zone()}}};
}

std::string inputs() {
  return R"({
    "name": {"type": "string", "minLength": 1, "maxLength": 100},
    "description": {"type": ["string", "null"], "maxLength": 500},
    "action": {"type": "string", "enum": )" +
         dump(array_from(hosting::schedule_actions(), [](const Action& action) { return action.name; })) +
         R"(},
    "target": {"type": "object", "required": ["kind"], "additionalProperties": false, "properties": {
      "kind": {"type": "string", "enum": ["sites", "server", "all", "panel"]},
      "slugs": {"type": "array", "items": {"type": "string"}, "maxItems": 200},
      "serverId": {"type": "integer", "minimum": 1}}},
    "params": {"type": "object", "description": "GET /api/schedules/actions has each action's."},
    "cron": {"type": ["string", "null"], "maxLength": 100, "description": "Five fields, in the panel's time zone."},
    "runAt": {"type": ["integer", "null"], "maximum": 253402300799000, "description": "For one run, in place of cron."},
    "enabled": {"type": "boolean"}
  })";
}

}  // namespace

Declarations schedule_operations() {
  Declarations all{
      {.endpoint = "GET /api/schedules",
       .summary = "List the schedules, built in and custom, with their last and next runs.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{items, total}",
       .list = "items",
       .handler = list_schedules},
      {.endpoint = "GET /api/schedules/actions",
       .summary = "List what a schedule can do, with the schemas of its params, and the panel's time zone.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{actions, targetSchema, createBodySchema, minGapMinutes, maxCustomSchedules, timezone}",
       .list = "actions",
       .handler = list_actions},
      {.endpoint = "GET /api/schedules/:id",
       .summary = "Show a schedule.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{schedule}",
       .handler = [](Call& call) { return answer_with(call, schedule_of(call)); }},
      {.endpoint = "POST /api/schedules",
       .summary = "Schedule updates, backups, commands and more, once or again and again. GET "
                  "/api/schedules/actions lists each action.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .body = inputs(),
       .required = {"name", "action", "target"},
       .returns = "{schedule}",
       .status = 201,
       .handler = create},
      {.endpoint = "PATCH /api/schedules/:id",
       .summary = "Change what is given of a schedule. A built-in one can only be paused.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .body = inputs(),
       .returns = "{schedule}",
       .handler = [](Call& call) { return save(call, changeable_schedule(call)); }},
      {.endpoint = "DELETE /api/schedules/:id",
       .summary = "Delete a custom schedule. Its jobs stay.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .returns = "Nothing",
       .status = 204,
       .handler = remove},
      {.endpoint = "POST /api/schedules/:id/run",
       .summary = "Run a schedule now, paused or not. Its next run stays.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .jobs = Jobs::always,
       .returns = "{jobs, skipped, running}",
       .handler = run},
  };
  for (Declaration& declaration : all) {
    declaration.parameters =
        R"({"id": {"type": "string", "maxLength": 40, "description": "Or a built-in one's key."}})";
    declaration.whole_panel = true;
  }
  return all;
}

}  // namespace platen::panel
