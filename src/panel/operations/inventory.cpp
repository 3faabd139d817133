// What all the sites have installed, and the directory that more comes from.
#include "hosting/inventory.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/pattern.h"
#include "content/markup.h"
#include "hosting/inventory_view.h"
#include "hosting/outside.h"
#include "hosting/versions.h"
#include "panel/job_view.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Component;
using hosting::Site;

using Installations = std::vector<std::pair<const Site*, Component>>;

bool passes(const Call& call, const Component& component, const Object& known) {
  const Object facts{{"updates", component.has_update()},
                     {"vulnerable", !is_blank(at(known, "vulnerabilities"))},
                     {"inactive", at(component.stored, "status") == "inactive"},
                     {"closed", is_true(at(known, "closedOnWporg"))}};
  const std::string wanted = call.text("q");
  return std::ranges::all_of(items_of(call.input("filter")),
                             [&](const Json& name) { return is_true(at(facts, text_of(name))); }) &&
         (wanted.empty() ||
          contains(fold(component.slug() + " " + text_of(at(component.stored, "title"))), fold(wanted)));
}

Object describe_site_row(const Site& site, const Component& component, hosting::Advisories& advisories) {
  Object row{{"siteSlug", site.slug},
             {"siteTitle", site.title},
             {"siteStatus", site.status},
             {"siteKind", site.is_hosted() ? "hosted" : "external"},
             {"serverId", site.is_hosted() ? Json(site.server_id) : Json()},
             {"scannedAt", or_null(site.health.scanned_at)}};
  assign(row, pick(hosting::describe_component(site, component, advisories),
                   {"version", "updateVersion", "updateState", "status", "autoUpdate", "worstSeverity",
                    "vulnerabilities", "updateFixes", "actionable", "blockedReason"}));
  return row;
}

Object describe_row(const Call& call, const Installations& installations, hosting::Advisories& advisories) {
  const auto older = [](const std::string& left, const std::string& right) {
    return std::pair(hosting::compare_versions(left, right), left) < std::pair(0, right);
  };
  std::set<std::string> versions;
  std::set<std::string> updates;
  std::map<std::string, std::int64_t> counts;
  Json worst;
  for (const auto& [site, component] : installations) {
    const Object& known = advisories.of(component.subject(), component.version());
    versions.insert(component.version());
    if (component.has_update()) updates.insert(text_of(at(component.stored, "updateVersion")));
    counts["updates"] += component.has_update() ? 1 : 0;
    counts["vulnerable"] += is_blank(at(known, "vulnerabilities")) ? 0 : 1;
    counts["inactive"] += at(component.stored, "status") == "inactive" ? 1 : 0;
    worst = hosting::worse_of(worst, at(known, "worstSeverity"));
  }
  Strings ordered(versions.begin(), versions.end());
  std::ranges::sort(ordered, older);

  const Component& first = installations.front().second;
  const Object& known = advisories.of(first.subject(), first.version());
  Object row{{"kind", first.kind},
             {"slug", first.slug()},
             {"title", at(first.stored, "title")},
             {"sites", installations.size()},
             {"updates", counts["updates"]},
             {"vulnerable", at(known, "vulnerabilities").is_null() ? Json() : Json(counts["vulnerable"])},
             {"inactive", counts["inactive"]},
             {"versions", array_of(ordered)},
             {"updateVersion", or_null(updates.empty() ? "" : std::ranges::max(updates, older))},
             {"worstSeverity", worst}};
  assign(row, pick(known, {"closedOnWporg", "closedReason", "feedCoverage"}));
  row["siteRows"] =
      array_from(installations | std::views::drop(call.number("siteOffset").value()) |
                     std::views::take(call.number("siteLimit").value()),
                 [&](const auto& one) { return describe_site_row(*one.first, one.second, advisories); });
  return row;
}

Object describe_fleet(const std::vector<Site>& sites, bool feed_is_on) {
  const auto count = [&](const std::function<bool(const Object&)>& is_so) {
    return std::ranges::count_if(sites, [&](const Site& site) { return is_so(site.health.scan_summary); });
  };
  const auto scanned = count([](const Object& summary) { return !summary.empty(); });
  const bool is_checked =
      feed_is_on && count([](const Object& summary) { return at(summary, "vulnerable").is_number(); }) > 0;
  std::optional<Millis> last_scan;
  for (const Site& site : sites) last_scan = std::max(last_scan, site.health.scanned_at);
  return {{"sites", sites.size()},
          {"scanned", scanned},
          {"neverScanned", std::ssize(sites) - scanned},
          {"sitesWithUpdates", count([](const Object& summary) {
             return integer_of(at(summary, "updates")) > 0 || !at(summary, "coreUpdate").is_null();
           })},
          {"sitesVulnerable", is_checked ? Json(count([](const Object& summary) {
             return integer_of(at(summary, "vulnerable")) > 0;
           }))
                                         : Json()},
          {"coreOutdated", count([](const Object& summary) { return !at(summary, "coreUpdate").is_null(); })},
          {"lastScanAt", or_null(last_scan)}};
}

/// The newest that is of any site.
std::optional<jobs::Job> last_scan(const Call& call) {
  const auto found = call.platform().jobs.search(
      {.site_ids = call.caller().sites, .types = Strings{"wp.scanAll"}, .limit = 1});
  return found.jobs.empty() ? std::nullopt : std::optional(found.jobs.front());
}

Reply show_inventory(Call& call) {
  const hosting::Platform& platform = call.platform();
  auto sites = platform.records.list();
  std::erase_if(sites, [&](const Site& site) {
    return !call.reaches(site.id) ||
           !(call.flag("includeStopped") ? site.is_whole() : site.status == "running") ||
           (!call.text("siteSlug").empty() && call.text("siteSlug") != site.slug) ||
           (call.number("serverId") && (call.number("serverId") != site.server_id || !site.is_hosted()));
  });
  hosting::Advisories advisories(platform);
  const std::string kind = call.text("kind");
  std::map<std::string, Installations> by_slug;
  for (const Site& site : sites) {
    for (Component& component : hosting::components_in(platform.records.inventory(site.id))) {
      if (component.kind == kind &&
          passes(call, component, advisories.of(component.subject(), component.version()))) {
        by_slug[component.slug()].emplace_back(&site, std::move(component));
      }
    }
  }
  const auto scan = last_scan(call);
  Object answer{{"kind", kind}};
  answer["rows"] =
      array_from(by_slug | std::views::values | std::views::drop(call.number("offset").value_or(0)) |
                     std::views::take(call.number("limit").value_or(std::ssize(by_slug))),
                 [&](const Installations& all) { return describe_row(call, all, advisories); });
  assign(answer, {{"total", by_slug.size()},
                  {"fleet", describe_fleet(sites, hosting::feed_is_on(platform))},
                  {"feed", advisories.state()},
                  {"scanJob", scan ? Json(describe_job(call.services(), call.caller(), *scan)) : Json()}});
  return {.body = std::move(answer)};
}

Reply scan_all(Call& call) {
  if (const auto scan = last_scan(call); scan && !scan->is_done()) throw jobs::conflict_with(*scan);
  jobs::Order order = hosting::scan_order(call.order("", ""), call.caller().sites);
  order.needs_full = true;
  return call.accepted(call.platform().jobs.add(order));
}

Object describe_plugin(const Json& plugin) {
  const auto words = [&](const char* name) { return content::decode_entities(text_of(at(plugin, name))); };
  // Where it knows nothing, the directory has false.
  const auto known = [&](const char* name) {
    return at(plugin, name).is_bool() ? Json() : or_null(text_of(at(plugin, name)));
  };
  static const Pattern link_text(">([^<]*)<");
  return {{"slug", at(plugin, "slug")},
          {"name", words("name")},
          {"author", link_text.find(words("author")).value_or(words("author"))},
          {"shortDescription", words("short_description")},
          {"version", known("version")},
          {"activeInstalls", at(plugin, "active_installs")},
          {"rating", at(plugin, "rating")},
          {"numRatings", at(plugin, "num_ratings")},
          {"requiresWp", known("requires")},
          {"requiresPhp", known("requires_php")},
          {"testedUpTo", known("tested")},
          {"lastUpdated", known("last_updated")},
          {"homepage", known("homepage")},
          {"icon",
           at(plugin, "icons", "1x").is_null() ? at(plugin, "icons", "default") : at(plugin, "icons", "1x")}};
}

Reply search_directory(Call& call) {
  const Json found = ask_directory(call, "query_plugins",
                                   {{"request[search]", call.text("q")},
                                    {"request[page]", call.text("page")},
                                    {"request[per_page]", "20"}},
                                   "Try later.");
  if (!at(found, "plugins").is_array()) {
    throw Error(502, "wordpress.org cannot be asked: its answer has no list of plugins.", "Try later.");
  }
  return {.body = Object{{"items", array_from(items_of(at(found, "plugins")), describe_plugin)},
                         {"page", call.input("page")},
                         {"pages", or_null(integer_of(at(found, "info", "pages")))},
                         {"total", or_null(integer_of(at(found, "info", "results")))}}};
}

}  // namespace

Json ask_directory(const Call& call, const std::string& action, http::Query query, const std::string& hint) {
  query.insert(query.begin(), {"action", action});
  try {
    const auto response = hosting::ask_outside(
        call.platform(),
        fmt::format("{}/plugins/info/1.2/?{}", trim(call.platform().settings.wordpress_org, "/"),
                    http::encode_query(query)),
        call.request().cancelled);
    const auto found = try_parse_json(response.body);
    if (response.status != 200 && response.status != 404) {
      throw Error(502, fmt::format("it answers {}", response.status));
    }
    if (!found || !found->is_object()) throw Error(502, "its answer is not JSON");
    return *found;
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    throw Error(502, fmt::format("wordpress.org cannot be asked: {}.", error.what()), hint);
  }
}

Declarations inventory_operations() {
  return {
      {.endpoint = "GET /api/wp/inventory",
       .summary = "List the plugins, themes or versions of WordPress of all sites, with their updates and "
                  "vulnerabilities. A null is unknown, and not safe.",
       .level = Level::read,
       .tool = Tool::get,
       .query = R"({
         "kind": {"type": "string", "enum": ["plugin", "theme", "core"], "default": "plugin"},
         "filter": {"type": "array", "items": {"type": "string", "enum": ["updates", "vulnerable", "inactive", "closed"]},
                    "description": "All must hold."},
         "q": {"type": "string", "maxLength": 200},
         "serverId": {"type": "integer"},
         "siteSlug": {"type": "string"},
         "includeStopped": {"type": "boolean"},
         "limit": {"type": "integer", "minimum": 1},
         "siteLimit": {"type": "integer", "minimum": 0, "default": 100, "description": "Of each row's siteRows."},
         "siteOffset": {"type": "integer", "minimum": 0, "default": 0}
       })",
       .returns = "{rows: [{slug, sites, updates, vulnerable, siteRows, …}], total, fleet, feed, scanJob}",
       .list = "rows",
       .handler_pages = true,
       .handler = show_inventory},
      {.endpoint = "POST /api/wp/scan",
       .summary = "Scan every running site for updates and vulnerabilities.",
       .level = Level::manage,
       .tool = Tool::change,
       .jobs = Jobs::always,
       .handler = scan_all},
  };
}

Declarations directory_operations() {
  return {
      {.endpoint = "GET /api/plugins/search",
       .summary = "Search the plugins of wordpress.org.",
       .level = Level::read,
       .tool = Tool::get,
       .query = R"({"q": {"type": "string", "minLength": 1, "maxLength": 200},
                    "page": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 1}})",
       .required = {"q"},
       .returns = "{items: [{slug, name, activeInstalls, …}], page, pages, total}",
       .per_minute = 60,
       .handler = search_directory},
  };
}

}  // namespace platen::panel
