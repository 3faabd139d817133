#include "hosting/schedules/actions.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "hosting/inventory.h"
#include "hosting/site_code.h"

namespace platen::hosting {
namespace {

Object as_given(const Object& params) {
  return params;
}

Object for_backup(const Object& params) {
  return {{"type", "scheduled"}, {"note", at(params, "note")}};
}

Object for_command(const Object& params) {
  Object parameters = pick(params, {"stdin", "timeoutMin", "checkpoint"});
  parameters["command"] = params.contains("args") ? wp_command(texts_of(at(params, "args")))
                                                  : Object{{"shell", at(params, "command")}};
  return parameters;
}

Object for_update(const Object& params) {
  Object parameters = pick(params, {"backupFirst", "healthCheck"});
  parameters["wanted"] = params;
  return parameters;
}

/// Why the action leaves this site out, or null.
const char* reason_to_skip(const Platform& platform, const Action& action, const Site& site,
                           const jobs::Order& order) {
  if (!site.is_hosted() && !action.reaches_external) return "It is external.";
  if (!site.is_whole()) return "It is being made or deleted.";
  if (action.name == "site.start" && site.status == "running") return "It is running already.";
  if (action.name != "site.start" && site.status != "running") return "It is stopped.";
  const auto is_earlier_run = [&](const jobs::Job& job) { return job.schedule_id == order.schedule_id; };
  return std::ranges::any_of(platform.jobs.active(site.id), is_earlier_run) ? "Its last run has not ended."
                                                                            : nullptr;
}

}  // namespace

const std::vector<Action>& schedule_actions() {
  static const std::vector<Action> all{
      {"backup", "Back up", "backup.create", for_backup, true},
      {"site.restart", "Restart", "site.restart", as_given},
      {"site.start", "Start", "site.start", as_given},
      {"site.stop", "Stop", "site.stop", as_given},
      {"wp.scan", "Scan for updates and vulnerabilities", "wp.scanAll", as_given, false, true},
      {"panel.snapshot", "Back up the panel", "panel.snapshot", as_given, true},
      {"wp.cli", "Run WP-CLI", "wp.cli", for_command},
      {"site.shell", "Run a shell line", "site.shell", for_command},
      {"wp.rest", "Call the REST API", "wp.rest", as_given, false, true},
      {"wp.update", "Update what has an update", "wp.bulkTask", for_update},
  };
  return all;
}

const Action& action_named(const Json& name) {
  const auto action = std::ranges::find(schedule_actions(), text_of(name), &Action::name);
  if (action == schedule_actions().end()) {
    throw Error(400, fmt::format("There is no action {}.", shorten(dump(name), 60)),
                "GET /api/schedules/actions lists them.");
  }
  return *action;
}

Fired queue_action(const Platform& platform, const Object& definition, jobs::Order model) {
  const Action& action = action_named(at(definition, "action"));
  model.type = action.job_type;
  model.summary = action.label;
  model.parameters = action.parameters(members_of(at(definition, "params")));
  model.needs_full = action.takes_backups;
  if (action.is_of_panel()) return {{platform.jobs.add_once(model)}};

  const Json& target = at(definition, "target");
  const Strings slugs = texts_of(at(target, "slugs"));
  const auto sites = platform.records.list();
  Fired fired;
  for (const auto& slug : slugs) {
    if (std::ranges::count(sites, slug, &Site::slug) == 0) fired.skip(slug, "There is no such site.");
  }
  std::set<std::int64_t> to_scan;
  for (const Site& site : sites) {
    const bool is_target = at(target, "kind") == "sites" ? contains(slugs, site.slug)
                           : at(target, "kind") == "server"
                               ? site.is_hosted() && at(target, "serverId") == site.server_id
                               : site.is_hosted() || action.reaches_external;
    if (!is_target) continue;
    if (const char* reason = reason_to_skip(platform, action, site, model)) {
      fired.skip(site.slug, reason);
    } else if (action.name == "wp.scan") {
      to_scan.insert(site.id);
    } else {
      fired.jobs.push_back(platform.jobs.add_behind(for_site(model, site)));
    }
  }
  if (!to_scan.empty()) fired.jobs.push_back(platform.jobs.add_behind(scan_order(model, to_scan)));
  return fired;
}

}  // namespace platen::hosting
