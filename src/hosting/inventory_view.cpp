#include "hosting/inventory_view.h"

namespace platen::hosting {
namespace {

Object describe_core(const Object& inventory, Advisories& advisories) {
  const Json& core = at(inventory, "core");
  const std::string version = text_of(at(core, "version"));
  const Strings has = split(version, ".");
  const Strings offered = split(text_of(at(core, "updateVersion")), ".");
  const bool is_minor = has.size() > 1 && offered.size() > 1 && has[0] == offered[0] && has[1] == offered[1];
  Object described{{"version", at(core, "version")},
                   {"updateVersion", at(core, "updateVersion")},
                   {"updateType", or_null(offered.empty() ? ""
                                          : is_minor      ? "minor"
                                                          : "major")}};
  assign(described, pick(advisories.of("core/" + version, version),
                         {"vulnerabilities", "worstSeverity", "feedCoverage"}));
  if (version.empty()) described["feedCoverage"] = "unknown";
  return described;
}

struct Tally {
  std::int64_t updates = 0;
  std::int64_t inactive = 0;
  std::int64_t checked = 0;  ///< Those that the feed knows.
  std::int64_t unchecked = 0;
  std::int64_t vulnerable = 0;
  std::int64_t closed = 0;
  Json worst;

  Tally(const Object& inventory, Advisories& advisories) {
    for (const Component& component : components_in(inventory)) {
      const Object& known = advisories.of(component.subject(), component.version());
      updates += component.kind != "core" && component.has_update() ? 1 : 0;
      inactive += at(component.stored, "status") == "inactive" ? 1 : 0;
      ++(at(known, "vulnerabilities").is_null() ? unchecked : checked);
      vulnerable += is_blank(at(known, "vulnerabilities")) ? 0 : 1;
      closed += is_true(at(known, "closedOnWporg")) ? 1 : 0;
      worst = worse_of(worst, at(known, "worstSeverity"));
    }
  }

  /// A count is null where nothing could be counted.
  Json of_checked(std::int64_t count) const { return checked > 0 ? Json(count) : Json(); }
};

}  // namespace

std::string Component::obstacle_to(std::string_view action, const Site& site) const {
  const std::string status = text_of(at(stored, "status"));
  if (!site.is_hosted()) return "The site is external.";
  if (status == "must-use" || status == "dropin") return "WordPress always loads it; change it as a file.";
  if (action == "update") return has_update() ? "" : "The last scan found no update for it.";
  if (kind == "core") return "Core can only be updated.";
  if (action == "activate") return status == "active" ? "It is active already." : "";
  if (action == "deactivate") {
    return kind == "theme"      ? "Activate another theme instead."
           : status == "active" ? ""
                                : "It is not active.";
  }
  return kind == "theme" && status != "inactive" ? "The site uses this theme." : "";
}

std::vector<Component> components_in(const Object& inventory) {
  std::vector<Component> components;
  for (const std::string kind : {"plugin", "theme"}) {
    for (const Json& stored : items_of(at(inventory, kind + "s"))) {
      components.push_back({kind, members_of(stored)});
    }
  }
  if (Object core = members_of(at(inventory, "core")); !core.empty()) {
    assign(core, {{"slug", at(core, "version")},
                  {"title", "WordPress"},
                  {"status", "active"},
                  {"updateState", at(core, "updateVersion").is_null() ? "none" : "available"}});
    components.push_back({"core", core});
  }
  return components;
}

std::optional<Component> find_component(const Object& inventory, const std::string& kind,
                                        const std::string& slug) {
  for (Component& component : components_in(inventory)) {
    if (component.kind == kind && (kind == "core" || component.slug() == slug)) return std::move(component);
  }
  return std::nullopt;
}

Object describe_component(const Site& site, const Component& component, Advisories& advisories) {
  Object described{{"kind", component.kind}};
  assign(described, component.stored);
  described.erase("path");
  assign(described, advisories.of(component.subject(), component.version()));

  Object actionable;
  for (const char* action : {"activate", "deactivate", "update", "delete"}) {
    actionable[action] = component.obstacle_to(action, site).empty();
  }
  Json fixes;
  if (!described["vulnerabilities"].is_null()) {
    const std::string next = text_of(at(component.stored, "updateVersion"));
    fixes = component.has_update() && !is_blank(described["vulnerabilities"]) &&
            at(advisories.of(component.kind == "core" ? "core/" + next : component.subject(), next),
               "vulnerabilities") == Array();
  }
  assign(described,
         {{"actionable", actionable},
          {"blockedReason", or_null(component.kind == "core" ? "" : component.obstacle_to("delete", site))},
          {"updateFixes", fixes}});
  return described;
}

Object summary_of(const Site& site, const Object& inventory, Advisories& advisories) {
  const Tally tally(inventory, advisories);
  return {{"updates", site.is_hosted() ? Json(tally.updates) : Json()},
          {"coreUpdate", at(inventory, "core", "updateVersion")},
          {"vulnerable", tally.of_checked(tally.vulnerable)},
          {"worstSeverity", tally.worst},
          {"unchecked", tally.unchecked}};
}

Object wordpress_status(const Platform& platform, const Site& site) {
  const Object stored = platform.records.inventory(site.id);
  Advisories advisories(platform);
  Object status{{"siteSlug", site.slug},
                {"scannedAt", at(stored, "scannedAt")},
                {"partial", is_true(at(stored, "partial")) || !at(stored, "updateError").is_null()},
                {"scanError", at(stored, "scanError")},
                {"core", describe_core(stored, advisories)},
                {"plugins", Array()},
                {"themes", Array()}};
  for (const Component& component : components_in(stored)) {
    if (component.kind != "core") {
      status[component.kind + "s"].as_array().emplace_back(describe_component(site, component, advisories));
    }
  }
  const Tally tally(stored, advisories);
  const bool knows_updates = site.is_hosted() && !at(stored, "scannedAt").is_null();
  status["counts"] = Object{{"updates", knows_updates ? Json(tally.updates) : Json()},
                            {"vulnerable", tally.of_checked(tally.vulnerable)},
                            {"inactive", tally.inactive},
                            {"closed", tally.of_checked(tally.closed)},
                            {"unchecked", tally.unchecked}};
  status["feed"] = advisories.state();
  return status;
}

}  // namespace platen::hosting
