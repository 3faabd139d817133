// Switching a site's PHP. The record changes last, so going back is making the machine agree with it.
#include <fmt/format.h>

#include "hosting/runtime.h"
#include "hosting/updates/checkup.h"

namespace platen::hosting {
namespace {

/// Gives the site what its record says, and opens it.
Site settle(const Platform& platform, jobs::Run& run, bool restarts) {
  Site site = platform.records.get(run.job().site_id);
  if (configure(platform, site) || restarts) take_offline(platform, site);
  open_site(platform, run, site);
  follow_status(platform, site);
  return site;
}

Json switch_php(const Platform& platform, jobs::Run& run) {
  const Site site = begin_on_site(platform, run);
  Site switched = site;
  switched.php_version = text_of(run.parameter("phpVersion"));
  if (site.status != "running") throw Error(409, fmt::format("{} is stopped.", site.slug), "Start it first.");
  if (!contains(php_versions(platform, site.server_id), site.php_version)) {
    run.warn(fmt::format("PHP {} is no longer installed, so there is no going back.", site.php_version));
    platform.records.save(switched);
    return Object{{"phpVersion", settle(platform, run, true).php_version}};
  }
  try {
    refresh_runtime(platform, site);
    Checkup checkup(platform, site, close_site(platform, run, site));
    run.step(fmt::format("Switching from PHP {} to {}.", site.php_version, switched.php_version));
    refresh_runtime(platform, switched);
    if (const auto harm = checkup.harm()) {
      throw Error(502,
                  fmt::format("With PHP {}, {}, so the site is back on {}.", switched.php_version,
                              harm->what(), site.php_version),
                  "Update its plugins and theme, and try again.")
          .with(harm->details());
    }
    platform.records.save(switched);
  } catch (const std::exception&) {
    settle(platform, run, false);
    throw;
  }
  return Object{{"phpVersion", settle(platform, run, false).php_version}};
}

Json recover(const Platform& platform, jobs::Run& run) {
  begin_on_site(platform, run);
  const Site site = settle(platform, run, true);
  if (site.php_version == text_of(run.parameter("phpVersion"))) {
    return Object{{"phpVersion", site.php_version}};
  }
  throw jobs::stopped_midway(fmt::format("The site is on PHP {}, as it was.", site.php_version));
}

}  // namespace

void add_php_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "site.changePhp",
                   .label = "Switch PHP",
                   .description = "Moves a site to another PHP, and back if it fails there.",
                   .work = bound(platform, switch_php),
                   .recover = bound(platform, recover)});
}

}  // namespace platen::hosting
