#include "hosting/inventory.h"

#include "base/process.h"
#include "hosting/site_code.h"

namespace platen::hosting {
namespace {

/// No feed of vulnerabilities is read, and what is unknown is never shown as safe.
const Object unknown_advisories{
    {"vulnerabilities", nullptr}, {"worstSeverity", nullptr}, {"feedCoverage", "unknown"}};

std::int64_t count_components(const Object& inventory, const char* field, const char* value) {
  std::int64_t count = 0;
  for (const char* kind : {"plugins", "themes"}) {
    count += std::ranges::count_if(items_of(at(inventory, kind)),
                                   [&](const Json& one) { return at(one, field) == value; });
  }
  return count;
}

/// Premium plugins announce their own updates, so they are loaded if the site can bear it.
Object scan_hosted(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  try {
    return members_of(run_task(
        platform, site,
        {.name = "inventory", .input = {{"refresh", !platform.settings.offline}}, .with_plugins = true},
        cancelled));
  } catch (const Interrupted&) {
    throw;
  } catch (const Error&) {
    Object inventory = read_inventory(platform, site, cancelled);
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

Object describe_core(const Json& core) {
  const Strings has = split(text_of(at(core, "version")), ".");
  const Strings offered = split(text_of(at(core, "updateVersion")), ".");
  const bool is_minor = has.size() > 1 && offered.size() > 1 && has[0] == offered[0] && has[1] == offered[1];
  Object described{{"version", at(core, "version")},
                   {"updateVersion", at(core, "updateVersion")},
                   {"updateType", or_null(offered.empty() ? ""
                                          : is_minor      ? "minor"
                                                          : "major")}};
  assign(described, unknown_advisories);
  return described;
}

Object describe_component(const Site& site, const std::string& kind, const Json& stored) {
  const std::string status = text_of(at(stored, "status"));
  const bool is_plugin = kind == "plugin";
  const char* blocked = !site.is_hosted() ? "The site is external."
                        : status == "must-use" || status == "dropin"
                            ? "WordPress always loads it; change it as a file."
                            : "";
  const bool is_free = *blocked == '\0';
  Object described{{"kind", kind}};
  assign(described, members_of(stored));
  described.erase("path");
  assign(described, unknown_advisories);
  assign(described, {{"actionable", Object{{"activate", is_free && status != "active"},
                                           {"deactivate", is_free && is_plugin && status == "active"},
                                           {"update", is_free && at(stored, "updateState") == "available"},
                                           {"delete", is_free && (is_plugin || status == "inactive")}}},
                     {"blockedReason", or_null(blocked)},
                     {"updateFixes", nullptr},
                     {"closedOnWporg", nullptr},
                     {"closedReason", nullptr}});
  return described;
}

}  // namespace

Object read_inventory(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  return members_of(run_task(
      platform, site, {.name = "inventory", .input = {{"refresh", false}}, .read_only = true}, cancelled));
}

void store_inventory(const Platform& platform, const Site& site, const Object& inventory) {
  const Json updates =
      site.is_hosted() ? Json(count_components(inventory, "updateState", "available")) : Json();
  platform.records.save_inventory(
      site.id, inventory, {{"updates", updates}, {"coreUpdate", at(inventory, "core", "updateVersion")}});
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
    store_inventory(platform, site, read_inventory(platform, site, after(request_time)));
  } catch (const Error& error) {
    run.warn("The inventory could not be brought up to date.", error);
  }
}

Object wordpress_status(const Platform& platform, const Site& site) {
  const Object stored = platform.records.inventory(site.id);
  Object status{{"siteSlug", site.slug},
                {"scannedAt", at(stored, "scannedAt")},
                {"partial", is_true(at(stored, "partial"))},
                {"scanError", at(stored, "scanError")},
                {"core", describe_core(at(stored, "core"))}};
  for (const std::string kind : {"plugin", "theme"}) {
    Array& components = status[kind + "s"].emplace_array();
    for (const Json& one : items_of(at(stored, kind + "s"))) {
      components.emplace_back(describe_component(site, kind, one));
    }
  }
  status["counts"] = Object{{"updates", at(platform.records.get(site.id).health.scan_summary, "updates")},
                            {"vulnerable", nullptr},
                            {"inactive", count_components(stored, "status", "inactive")},
                            {"closed", nullptr}};
  status["feed"] = Object{{"enabled", false}, {"refreshedAt", nullptr}};
  return status;
}

}  // namespace platen::hosting
