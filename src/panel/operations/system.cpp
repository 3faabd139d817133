// This installation, and its updates.

#include <sys/utsname.h>
#include <unistd.h>

#include "base/version.h"
#include "hosting/addresses.h"
#include "hosting/releases/feed.h"
#include "hosting/releases/self_update.h"
#include "hosting/schedules/schedules.h"
#include "jobs/roster.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

const Millis started_at = now();

Reply show_version(Call& call) {
  const hosting::Platform& platform = call.platform();
  const std::string& feed = platform.settings.release_feed;
  const Object known = hosting::known_release(platform);
  Json next_check;
  for (const hosting::Schedule& schedule : hosting::schedules(platform)) {
    if (schedule.key == "releases" && !feed.empty()) next_check = or_null(schedule.next_run(platform));
  }
  const auto source = http::Url::parse(feed);
  const Json& latest = at(known, "latest");
  return {.body =
              Object{{"version", version()},
                     {"gitSha", or_null(commit())},
                     {"channel", "stable"},
                     {"source", or_null(source ? source->origin() : "")},
                     {"latest", latest.is_null() ? Json() : pick(latest.as_object(), {"version", "notes"})},
                     {"updateAvailable", !hosting::newer_release(platform).is_null()},
                     {"checkedAt", at(known, "checkedAt")},
                     {"nextCheckAt", next_check},
                     {"error", feed.empty() ? Json("No feed of releases is set: see feeds.releases.")
                                            : at(known, "error")}}};
}

Reply show_about(Call& call) {
  store::Database& database = call.platform().database;
  utsname names{};
  uname(&names);
  return {.body = Object{{"origin", hosting::dashboard_url(call.platform())},
                         {"version", version()},
                         {"hostname", names.nodename},
                         {"root", geteuid() == 0},
                         {"store", database.is_shared() ? "postgresql" : "sqlite"},
                         {"instances", database.is_shared() ? jobs::count_servers(database) : 1},
                         {"startedAt", started_at},
                         {"uptimeSeconds", (now() - started_at) / 1000}}};
}

Reply check(Call& call) {
  hosting::look_for_release(call.platform(), call.request().cancelled);
  return show_version(call);
}

Reply update(Call& call) {
  hosting::order_update(call.platform(), call.text("version"),
                        call.order("system.update", "Update to " + call.text("version")));
  return {.body = Object{{"unit", "platen"}, {"version", call.input("version")}}};
}

Reply show_update(Call& call) {
  const hosting::UpdateRecord record(call.platform().data_folder);
  const bool is_in_maintenance = store::is_in_maintenance(call.platform().database);
  Object answer{{"running", is_in_maintenance || record.is_running()}, {"maintenance", is_in_maintenance}};
  assign(answer, record.describe());
  return {.body = answer};
}

}  // namespace

Declarations system_operations() {
  return for_whole_panel({
      {.endpoint = "GET /api/system/version",
       .summary = "Show Platen's version, and whether there is a newer one.",
       .level = Level::read,
       .tool = Tool::get,
       .returns =
           "{version, gitSha, channel, source, latest, updateAvailable, checkedAt, nextCheckAt, error}",
       .handler = show_version},
      {.endpoint = "GET /api/system/about",
       .summary = "Show this Platen's address, machine, store and uptime.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{origin, version, hostname, root, store, instances, startedAt, uptimeSeconds}",
       .handler = show_about},
      {.endpoint = "POST /api/system/update/check",
       .summary = "Look for a newer release now.",
       .level = Level::manage,
       .tool = Tool::change,
       .returns = "As GET /api/system/version",
       .per_minute = 30,
       .handler = check},
      {.endpoint = "POST /api/system/update",
       .summary = "Update Platen to the release that it has found. Sites keep serving. Follow it with GET "
                  "/api/system/update/status.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .jobs = Jobs::always,
       .body = R"({"version": {"type": "string", "maxLength": 60}})",
       .required = {"version"},
       .returns = "{unit, version}",
       .handler = update},
      {.endpoint = "GET /api/system/update/status",
       .summary = "Show how the last update went. state.phase ends as switched, or as failed with the old "
                  "version back.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{running, maintenance, state, log, history}",
       .list = "history",
       .handler = show_update},
      {.endpoint = "POST /api/system/update/post-update",
       .summary = "Bring the other servers and the sites to the panel's release again.",
       .level = Level::full,
       .tool = Tool::change,
       .jobs = Jobs::always,
       .handler = [](Call& call) { return call.start_job("system.postUpdate", "Finish the update"); }},
  });
}

}  // namespace platen::panel
