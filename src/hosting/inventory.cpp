#include "hosting/inventory.h"

#include <fmt/format.h>

#include "base/process.h"
#include "hosting/inventory_view.h"
#include "hosting/outside.h"
#include "hosting/servers/applying.h"
#include "hosting/site_code.h"
#include "hosting/upkeep.h"

namespace platen::hosting {
namespace {

/// Premium plugins announce their own updates, so they are loaded if the site can bear it.
Object scan_hosted(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  const bool refresh = may_reach(platform.settings, platform.settings.wordpress_org);
  Task task{.name = "inventory", .input = {{"refresh", refresh}}, .with_plugins = true, .fetches = refresh};
  try {
    Object inventory = members_of(run_task(platform, site, task, cancelled));
    if (refresh && site.is_staging()) {
      // While it had the network, it could not see its must-use plugins.
      const Task offline{.name = "inventory", .input = {{"refresh", false}}};
      inventory["plugins"] = at(run_task(platform, site, offline, cancelled), "plugins");
    }
    return inventory;
  } catch (const Interrupted&) {
    throw;
  } catch (const Error&) {
    task.with_plugins = false;
    Object inventory = members_of(run_task(platform, site, task, cancelled));
    inventory["partial"] = true;
    return inventory;
  }
}

/// The REST API tells neither WordPress's version nor any update.
Object scan_external(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  const auto connection = platform.connections.open(site, {platform.sites.credential(site), true, cancelled});
  const auto component = [](const std::string& slug, const Json& title, const Json& row) {
    return Object{{"slug", slug},
                  {"title", title},
                  {"status", at(row, "status")},
                  {"version", at(row, "version")},
                  {"updateVersion", nullptr},
                  {"updateState", "unknown"},
                  {"autoUpdate", nullptr}};
  };
  const Json plugin_rows = connection->rest().get("/wp/v2/plugins");
  const Json theme_rows = connection->rest().get("/wp/v2/themes");
  Array plugins;
  for (const Json& row : items_of(plugin_rows)) {
    const std::string file = text_of(at(row, "plugin"));
    plugins.emplace_back(component(file.substr(0, file.find('/')), at(row, "name"), row));
  }
  Array themes;
  for (const Json& row : items_of(theme_rows)) {
    themes.emplace_back(component(text_of(at(row, "stylesheet")), at(row, "name", "raw"), row));
  }
  return {{"plugins", plugins}, {"themes", themes}, {"partial", true}};
}

/// WordPress forgets every update that it knew of whenever a plugin or theme is installed.
void keep_known_updates(Object& inventory, const Object& earlier) {
  for (const char* list : {"plugins", "themes"}) {
    for (Json& now : inventory[list].as_array()) {
      const auto is_same = [&](const Json& was) {
        return at(was, "slug") == at(now, "slug") && at(was, "version") == at(now, "version");
      };
      const auto was = std::ranges::find_if(items_of(at(earlier, list)), is_same);
      if (at(now, "updateState") == "unknown" && was != items_of(at(earlier, list)).end()) {
        assign(now.as_object(), pick(was->as_object(), {"updateVersion", "updateState"}));
      }
    }
  }
}

Json scan_all(const Platform& platform, jobs::Run& run) {
  const Json& wanted = run.parameter("siteIds");
  auto sites = platform.records.list();
  std::erase_if(sites, [&](const Site& site) {
    return site.status != "running" ||
           (wanted.is_array() && std::ranges::count(wanted.get_array(), Json(site.id)) == 0);
  });
  if (std::ranges::any_of(sites, &Site::is_hosted)) {
    on_each_server(platform, [&](const Server& server) {
      return Object{{"up", keep_up(platform, server.id, run.cancelled())}};
    });
  }

  Array failed;
  for (const Site& site : sites) {
    run.step(fmt::format("Scanning {}.", site.slug));
    try {
      scan(platform, site, after(std::chrono::minutes(5), run.cancelled()));
    } catch (const Error& error) {
      run.warn(fmt::format("{} could not be scanned.", site.slug), error);
    }
    if (const Json error = at(platform.records.inventory(site.id), "scanError"); !error.is_null()) {
      failed.emplace_back(Object{{"siteSlug", site.slug}, {"error", error}});
    }
  }
  run.step("Looking for known vulnerabilities.");
  consult_feed(platform, sites, run.cancelled());
  return Object{
      {"scanned", sites.size() - failed.size()}, {"failed", failed}, {"feed", Advisories(platform).state()}};
}

}  // namespace

Object read_inventory(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  return members_of(run_task(
      platform, site, {.name = "inventory", .input = {{"refresh", false}}, .read_only = true}, cancelled));
}

void store_inventory(const Platform& platform, const Site& site, const Object& inventory) {
  Advisories advisories(platform);
  platform.records.save_inventory(site.id, inventory, summary_of(site, inventory, advisories));
  if (const Json& error = at(inventory, "updateError"); !error.is_null()) {
    platform.records.save_scan_error(
        site.id, fmt::format("wordpress.org cannot be asked for updates: {}.", text_of(error)));
  }
}

void consult_feed(const Platform& platform, const std::vector<Site>& sites, const Cancelled& cancelled) {
  std::set<std::string> subjects;
  for (const Site& site : sites) {
    for (const Component& component : components_in(platform.records.inventory(site.id))) {
      subjects.insert(component.subject());
    }
  }
  if (!refresh_advisories(platform, subjects, cancelled)) return;
  Advisories advisories(platform);
  for (const Site& site : platform.records.list()) {
    if (site.health.scanned_at) {
      platform.records.save_summary(site.id,
                                    summary_of(site, platform.records.inventory(site.id), advisories));
    }
  }
}

void scan(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  try {
    store_inventory(platform, site,
                    (site.is_hosted() ? scan_hosted : scan_external)(platform, site, cancelled));
  } catch (const Error& error) {
    platform.records.save_scan_error(site.id, error.sentences());
    // A site's 401 or 403 is not about the caller's key.
    if (error.status() < 500) throw Error(502, error.what(), error.hint());
    throw;
  }
}

void note_inventory(const Platform& platform, jobs::Run& run, const Site& site) {
  try {
    Object inventory = read_inventory(platform, site, after(request_time));
    keep_known_updates(inventory, platform.records.inventory(site.id));
    store_inventory(platform, site, inventory);
  } catch (const Error& error) {
    run.warn("The inventory could not be brought up to date.", error);
  }
}

jobs::Order scan_order(jobs::Order order, const std::optional<std::set<std::int64_t>>& site_ids) {
  order.type = "wp.scanAll";
  order.summary = "Scan for updates and vulnerabilities";
  order.lane = "scan";
  if (site_ids) order.parameters["siteIds"] = Array(site_ids->begin(), site_ids->end());
  return order;
}

void add_scan_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back(
      {.name = "wp.scanAll",
       .label = "Scan the sites",
       .description = "Reads what each running site has installed, with its updates and vulnerabilities.",
       .work = bound(platform, scan_all),
       .recover = bound(platform, scan_all),
       .limit = std::chrono::hours(6)});
}

}  // namespace platen::hosting
