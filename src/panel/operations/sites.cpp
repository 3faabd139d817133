// Sites: their records, their life and their logs.
#include <fmt/format.h>

#include "hosting/addresses.h"
#include "hosting/advisories.h"
#include "hosting/new_site.h"
#include "hosting/preferences.h"
#include "hosting/servers/moving.h"
#include "hosting/traffic/counting.h"
#include "panel/job_view.h"
#include "panel/operations/all.h"
#include "sites/connecting.h"

namespace platen::panel {
namespace {

using hosting::Site;

/// What is read once for a whole list.
struct Surroundings {
  Surroundings(const hosting::Platform& platform, const std::vector<Site>& sites)
      : traffic(hosting::recent_traffic(platform, sites)), feed_is_on(hosting::feed_is_on(platform)) {}

  std::map<std::int64_t, Object> traffic;
  bool feed_is_on;
};

Object describe(const Site& site, const Surroundings& around) {
  const auto from_feed = [&](const char* name) {
    return around.feed_is_on ? at(site.health.scan_summary, name) : Json();
  };
  const hosting::Health& health = site.health;
  const bool hosted = site.is_hosted();
  const Strings domains = site.domains();
  return {{"id", site.id},
          {"slug", site.slug},
          {"title", site.title},
          {"kind", hosted ? "hosted" : "external"},
          {"external", !hosted},
          {"serverId", hosted ? Json(site.server_id) : Json()},
          {"serverName", or_null(site.server_name)},
          {"primaryDomain", domains.front()},
          {"domains", array_of(domains)},
          {"devHostname", or_null(site.dev_hostname)},
          {"isLive", !hosted || (!site.own_domains.empty() && !site.is_staging())},

          {"phpVersion", or_null(site.php_version)},
          {"status", site.status},
          {"up", or_null(health.up)},
          {"httpStatus", or_null(health.http_status)},
          {"lastCheckedAt", or_null(health.checked_at)},
          {"diskBytes", or_null(health.disk_bytes)},
          {"recentTraffic", around.traffic.contains(site.id)
                                ? around.traffic.at(site.id)
                                : Object{{"visitors", nullptr}, {"pageViews", nullptr}}},
          {"wp", Object{{"scannedAt", or_null(health.scanned_at)},
                        {"updates", at(health.scan_summary, "updates")},
                        {"vulnerable", from_feed("vulnerable")},
                        {"unchecked", from_feed("unchecked")},
                        {"worstSeverity", from_feed("worstSeverity")},
                        {"coreUpdate", at(health.scan_summary, "coreUpdate")}}},
          {"createdAt", or_null(site.created_at)}};
}

Json php_state(const hosting::Platform& platform, const Site& site) {
  if (!site.is_hosted()) return nullptr;
  try {
    return at(platform.on(site).call("site.state", site.on_host()), "php");
  } catch (const Error&) {
    return "unknown";
  }
}

Object describe_in_full(const hosting::Platform& platform, const Site& site) {
  Object described = describe(site, Surroundings(platform, {site}));
  assign(described, {{"url", site.address.url},
                     {"locale", or_null(site.locale)},
                     {"adminUser", or_null(site.admin_user)},
                     {"adminEmail", or_null(site.admin_email)},
                     {"dbName", or_null(site.database)},
                     {"tablePrefix", at(platform.records.inventory(site.id), "tablePrefix")},
                     {"containerState", php_state(platform, site)},
                     {"keepDevAlias", site.is_hosted() && site.keeps_dev_alias},
                     {"backupsEnabled", site.is_hosted() && site.backups_enabled},
                     {"offsiteEnabled", site.is_hosted() && site.offsite_enabled},
                     {"mailSuspended", !site.mail_suspension.empty()},
                     {"mailSuspendedReason", or_null(site.mail_suspension)},
                     {"pendingMoveCleanup", hosting::describe_move(site)},
                     {"importSource", site.import_source},
                     {"isStaging", site.is_staging()},
                     {"visitorPassword", or_null(site.address.visitor_password)}});
  return described;
}

Reply list_sites(Call& call) {
  const auto [sites, total] = call.platform().records.page(
      call.caller().sites, call.number("limit").value_or(std::numeric_limits<std::int64_t>::max()),
      call.number("offset").value_or(0));
  const Surroundings around(call.platform(), sites);
  return {.body =
              Object{{"items", array_from(sites, [&](const Site& site) { return describe(site, around); })},
                     {"total", total}}};
}

Reply show_site(Call& call) {
  return {.body = describe_in_full(call.platform(), call.site())};
}

Reply create_site(Call& call) {
  check_signing_rights(call, {}, hosting::checked_domains(call.input("domains")));
  return call.accepted(hosting::order_site(call.platform(), call.body(), call.order("site.create", "")));
}

/// The one way to be rid of a site whose server is gone for good.
Reply forget_site(const Call& call) {
  if (!call.site().is_hosted() || call.platform().servers.probe(call.site().server_id)) {
    throw Error(409, "forget is only for a site whose server cannot be reached.", "Leave it out.");
  }
  jobs::Order order = call.order("site.delete", "Forget the site", {{"forget", true}});
  order.server_id = hosting::first_server;
  return call.accepted(call.platform().jobs.add(order));
}

Reply delete_site(Call& call) {
  if (call.flag("forget")) return forget_site(call);
  return call.start_job(
      "site.delete", call.site().is_hosted() ? "Delete the site" : "Disconnect the site",
      {{"finalBackup", call.flag("finalBackup")}, {"deleteBackups", call.flag("deleteBackups")}});
}

Reply connect_site(Call& call) {
  const hosting::Platform& platform = call.platform();
  try {
    const auto connected = sites::connect(
        platform.sites, platform.http, {.address = call.text("url"), .slug = call.text("slug")},
        [&](const wordpress::Discovery&) {
          return wordpress::Credential{call.text("user"), call.text("applicationPassword")};
        });
    return {.body = describe_in_full(platform, platform.records.get(connected.site.id))};
  } catch (const Error& error) {
    // The site's refusal is not about the caller's key.
    if (error.status() == 401 || error.status() == 403) throw Error(400, error.what(), error.hint());
    throw;
  }
}

Reply set_switch(const Call& call, bool Site::* member) {
  Site site = call.site();
  site.*member = call.flag("enabled");
  call.platform().records.save_switches(site);
  return {.body = Object{{"backupsEnabled", site.backups_enabled}, {"offsiteEnabled", site.offsite_enabled}}};
}

Reply read_log(Call& call) {
  const Object arguments{
      {"kind", call.input("kind")}, {"lines", call.input("lines")}, {"search", call.text("search")}};
  return {.body = Object{
              {"kind", call.input("kind")},
              {"lines", call.platform().on(call.site()).call("site.log", call.site().on_host(arguments))}}};
}

const std::string creation_inputs = R"j({
  "title": {"type": "string", "minLength": 1, "maxLength": 200},
  "slug": {"type": "string", "pattern": "^[a-z0-9][a-z0-9-]{1,30}[a-z0-9]$",
           "description": "Its permanent name. Left out, it is made from the title."},
  "serverId": {"type": "integer", "minimum": 1, "description": "Left out, the setting defaultServerId."},
  "domainMode": {"type": "string", "enum": ["dev", "custom"], "description": "custom if domains are given."},
  "domains": {"type": "array", "items": {"type": "string"}, "maxItems": 10,
              "description": "The first is the primary one."},
  "phpVersion": {"type": "string", "description": "One of those in /api/meta."},
  "locale": {"type": "string", "pattern": "^[a-z]{2,3}(_[A-Za-z0-9]{2,9}){0,2}$"},
  "adminUser": {"type": "string", "maxLength": 60, "pattern": "^[\\w.@-]+( [\\w.@-]+)*$"},
  "adminEmail": {"type": "string", "maxLength": 100, "pattern": "^[\\w.+'-]+@[\\w-]+(\\.[\\w-]+)+$",
                 "description": "Needed unless the setting defaultAdminEmail has one."},
  "adminPassword": {"type": "string", "minLength": 10, "maxLength": 200, "description": "Left out, one is made."},
  "discourageSearchEngines": {"type": "boolean", "default": true},
  "plugins": {"type": "object", "additionalProperties": false, "properties": {
    "catalogIds": {"type": "array", "items": {"type": "integer"}, "maxItems": 100,
                   "description": "Left out, the catalog's defaults."},
    "extraWporgSlugs": {"type": "array", "items": {"type": "string", "pattern": "^[a-z0-9][a-z0-9-]{0,99}$"},
                        "maxItems": 50}}}
})j";

}  // namespace

Array reconcile_sites(const Call& call) {
  Array queued;
  for (const Site& site : call.platform().records.hosted()) {
    if (!call.reaches(site.id) || site.status == "deleting" || site.status == "error") continue;
    const jobs::Order order = hosting::for_site(call.order("site.reconcile", "Reconcile the site"), site);
    queued.emplace_back(describe_job(call.services(), call.caller(), call.platform().jobs.add_behind(order)));
  }
  return queued;
}

Declarations site_operations() {
  return {
      {.endpoint = "GET /api/sites",
       .summary = "List the sites, with their status, uptime and update counts.",
       .level = Level::read,
       .tool = Tool::get,
       .query = R"({"limit": {"type": "integer", "minimum": 1}})",
       .returns = "{items, total}",
       .list = "items",
       .handler_pages = true,
       .handler = list_sites},
      {.endpoint = "POST /api/sites",
       .summary = "Create a WordPress site. The job's result has its url and adminPassword.",
       .level = Level::manage,
       .tool = Tool::change,
       .jobs = Jobs::always,
       .body = creation_inputs,
       .required = {"title", "adminUser"},
       .whole_panel = true,
       .handler = create_site},
      {.endpoint = "GET /api/sites/:slug",
       .summary = "Show one site in full.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{slug, url, status, up, phpVersion, adminUser, …}",
       .handler = show_site},
      {.endpoint = "DELETE /api/sites/:slug",
       .summary = "Delete a site with its files and database, or disconnect an external one.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .jobs = Jobs::always,
       .query = R"({
         "finalBackup": {"type": "boolean", "default": true},
         "deleteBackups": {"type": "boolean", "default": false, "description": "All but that final one."},
         "forget": {"type": "boolean", "description": "Only its record, when its server is lost."}
       })",
       .handler = delete_site},
      {.endpoint = "POST /api/sites/:slug/start",
       .summary = "Start a stopped site.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::hosted,
       .jobs = Jobs::always,
       .handler = [](Call& call) { return call.start_job("site.start", "Start the site"); }},
      {.endpoint = "POST /api/sites/:slug/stop",
       .summary = "Stop a site. Its visitors get 503.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::hosted,
       .jobs = Jobs::always,
       .handler = [](Call& call) { return call.start_job("site.stop", "Stop the site"); }},
      {.endpoint = "POST /api/sites/:slug/restart",
       .summary = "Restart a site's PHP.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .handler = [](Call& call) { return call.start_job("site.restart", "Restart the site"); }},
      {.endpoint = "POST /api/sites/:slug/reconcile",
       .summary = "Repair a site's configuration, limits, mail and gateway password.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::hosted,
       .jobs = Jobs::always,
       .handler = [](Call& call) { return call.start_job("site.reconcile", "Reconcile the site"); }},
      {.endpoint = "POST /api/sites/reconcile-all",
       .summary = "Reconcile every hosted site, each in a job of its own.",
       .level = Level::manage,
       .tool = Tool::change,
       .jobs = Jobs::always,
       .returns = "{jobs}",
       .handler = [](Call& call) { return Reply{.body = Object{{"jobs", reconcile_sites(call)}}}; }},
      {.endpoint = "POST /api/sites/connect",
       .summary = "Connect a site that is hosted elsewhere, with an Application Password.",
       .level = Level::full,
       .tool = Tool::none,
       .body = R"({
         "url": {"type": "string", "maxLength": 2000}, "user": {"type": "string", "maxLength": 100},
         "applicationPassword": {"type": "string", "maxLength": 200}, "slug": {"type": "string"}
       })",
       .required = {"url", "user", "applicationPassword"},
       .returns = "The site",
       .status = 201,
       .whole_panel = true,
       .handler = connect_site},
      {.endpoint = "PUT /api/sites/:slug/backups-enabled",
       .summary = "Say whether the built-in schedule backs a site up.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .needs = Needs::hosted,
       .body = R"({"enabled": {"type": "boolean"}})",
       .required = {"enabled"},
       .returns = "{backupsEnabled, offsiteEnabled}",
       .handler = [](Call& call) { return set_switch(call, &Site::backups_enabled); }},
      {.endpoint = "PUT /api/sites/:slug/offsite-enabled",
       .summary = "Say whether a site's new backups are copied to the destinations.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .needs = Needs::hosted,
       .body = R"({"enabled": {"type": "boolean"}})",
       .required = {"enabled"},
       .returns = "{backupsEnabled, offsiteEnabled}",
       .handler = [](Call& call) { return set_switch(call, &Site::offsite_enabled); }},
      {.endpoint = "GET /api/sites/:slug/logs",
       .summary = "Read the end of a site's PHP error log or access log.",
       .level = Level::manage,
       .tool = Tool::get,
       .needs = Needs::hosted,
       .query = R"({
         "kind": {"type": "string", "enum": ["php", "access"], "default": "php"},
         "lines": {"type": "integer", "minimum": 1, "maximum": 2000, "default": 100},
         "search": {"type": "string", "maxLength": 200, "description": "Only lines with this text, in any case."}
       })",
       .returns = "{kind, lines}, oldest first",
       .list = "lines",
       .handler = read_log},
  };
}

}  // namespace platen::panel
