#include "hosting/upkeep.h"

#include <fmt/format.h>

#include "base/version.h"
#include "host/assets.h"
#include "hosting/addresses.h"
#include "hosting/runtime.h"

namespace platen::hosting {
namespace {

/// Brings the sites back, and reconciles them if Platen or its settings are new.
void resume(const Platform& platform, const std::string& gateway, const Cancelled& stopping) {
  platform.preferences.set({{"gatewayAddress", gateway}});
  std::string makeup =
      fmt::format("{} {} {}", platform.settings.offline, platform.settings.wordpress_org, version());
  for (const auto& asset : host::assets()) makeup += asset.second;
  const Json stamp(hash_of(makeup));
  const bool is_new = platform.preferences.get("configuredFor") != stamp;

  const std::string panel = panel_host(platform.settings);
  if (const auto sites = platform.records.hosted();
      !sites.empty() || !panel.empty() || !is_blank(platform.preferences.get("publishedPanel"))) {
    platform.host.call("services.up", {}, {.cancelled = stopping});
    for (const Site& site : sites) {
      Site moved = site;
      give_address(platform.settings, moved);
      const bool has_moved = moved.address.url != site.address.url || moved.address.via != site.address.via ||
                             moved.dev_hostname != site.dev_hostname;
      if ((is_new || has_moved) && site.is_whole()) {
        platform.jobs.add_once(
            for_site(own_order("site.reconcile", "Apply a new release or new settings"), site));
      }
    }
    publish(platform, stopping);
  }
  platform.preferences.set({{"configuredFor", stamp}, {"publishedPanel", panel}});
}

}  // namespace

bool keep_up(const Platform& platform, const Cancelled& stopping) {
  return (!platform.records.hosted().empty() || !panel_host(platform.settings).empty()) &&
         is_true(platform.host.call("services.up", {{"unlessDown", true}}, {.cancelled = stopping}));
}

jobs::Task upkeep(const Platform& platform, const std::string& gateway) {
  // Until the sites have been resumed, that is tried again each minute.
  const auto work = [&platform, gateway, resumed = std::make_shared<bool>(false)](const Cancelled& stopping) {
    if (*resumed) {
      keep_up(platform, stopping);
    } else {
      resume(platform, gateway, stopping);
      *resumed = true;
    }
  };
  return {.key = "services",
          .next = [](Millis last_run) { return last_run + millis(std::chrono::minutes(1)); },
          .work = work,
          .at_start = true};
}

}  // namespace platen::hosting
