// Visits, and what the server and its sites use.
#include "hosting/monitoring.h"

#include <fmt/format.h>

#include "base/log.h"
#include "hosting/site_code.h"
#include "hosting/traffic/counting.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

Reply show_traffic(Call& call) {
  try {
    hosting::count_traffic(call.platform(), {call.site()},
                           hosting::after(std::chrono::seconds(5), call.request().cancelled));
  } catch (const Error& error) {
    log_warning("The latest visits cannot be counted. " + error.sentences());
  }
  return {.body = hosting::traffic_report(call.platform(), call.site(), call.number("days").value())};
}

Reply show_overview(Call& call) {
  auto sites = call.platform().records.list();
  std::erase_if(sites, [&](const hosting::Site& site) { return !call.reaches(site.id); });
  const hosting::Usage usage = hosting::measure_usage(call.platform(), sites, call.request().cancelled);
  Array servers;
  for (const hosting::Server& server :
       call.caller().sites ? std::vector<hosting::Server>() : call.platform().servers.list()) {
    Object row{{"serverId", server.id}, {"name", server.name}, {"status", server.status}};
    if (usage.servers.contains(server.id)) assign(row, usage.servers.at(server.id));
    servers.emplace_back(std::move(row));
  }
  const auto describe = [&](const hosting::Site& site) {
    Object row{{"slug", site.slug},
               {"serverId", site.is_hosted() ? Json(site.server_id) : Json()},
               {"httpStatus", or_null(site.health.http_status)},
               {"lastCheckedAt", or_null(site.health.checked_at)}};
    assign(row, usage.sites.at(site.id));
    row.erase("cpuMs");
    return row;
  };
  return {.body = Object{{"servers", servers}, {"sites", array_from(sites, describe)}}};
}

Reply show_server_history(Call& call) {
  const auto id = call.platform().servers.get(call.number("id").value()).id;
  return {.body = hosting::usage_history(call.platform(), "server", id, call.number("hours").value())};
}

const std::string hours = R"({"hours": {"type": "integer", "minimum": 1, "maximum": 168, "default": 24}})";

}  // namespace

Declarations traffic_operations() {
  return {
      {.endpoint = "GET /api/sites/:slug/traffic",
       .summary =
           "Show a site's visitors, page views and errors, with its top pages, referrers and crawlers.",
       .level = Level::read,
       .tool = Tool::get,
       .needs = Needs::hosted,
       .query =
           R"({"days": {"type": "integer", "minimum": 1, "maximum": 365, "default": 30, "description": "By the hour up to 2."}})",
       .returns = "{totals, series, topPages, topReferrers, topCountries, topCrawlers, topIps, …}",
       .list = "series",
       .handler = show_traffic}};
}

Declarations monitoring_operations() {
  return {
      {.endpoint = "GET /api/monitor/overview",
       .summary = "Show each server's load, memory and disk now, and each site's uptime and share.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{servers, sites: [{slug, up, httpMs, cpuPct, memBytes, diskBytes, …}]}",
       .list = "sites",
       .handler = show_overview},
      {.endpoint = "GET /api/monitor/servers/:id/history",
       .summary = "Show a server's load, memory and disk over time.",
       .level = Level::read,
       .tool = Tool::get,
       .query = hours,
       .returns = "{samples, since, until, bucketMs}",
       .list = "samples",
       .whole_panel = true,
       .handler = show_server_history},
      {.endpoint = "GET /api/monitor/sites/:slug/history",
       .summary = "Show a site's uptime, response time, processor and memory over time.",
       .level = Level::read,
       .tool = Tool::get,
       .query = hours,
       .returns = "{samples, since, until, bucketMs}",
       .list = "samples",
       .handler =
           [](Call& call) {
             return Reply{.body = hosting::usage_history(call.platform(), "site", call.site().id,
                                                         call.number("hours").value())};
           }},
  };
}

}  // namespace platen::panel
