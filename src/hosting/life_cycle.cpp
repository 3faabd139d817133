// Starting, stopping and repairing a site. Each job can be run twice, so that is how it is recovered.
#include "hosting/life_cycle.h"

#include <fmt/format.h>

#include "hosting/addresses.h"
#include "hosting/links.h"
#include "hosting/recipes/running.h"
#include "hosting/runtime.h"
#include "hosting/site_code.h"
#include "hosting/updates/checkup.h"

namespace platen::hosting {
namespace {

Json report(const Platform& platform, jobs::Run& run) {
  const Site site = platform.records.get(run.job().site_id);
  if (site.status == "running" && site.health.up != true) {
    run.warn("The site's home page fails. Its PHP log may say why.");
  }
  return Object{{"status", site.status}, {"up", or_null(site.health.up)}};
}

Site with_status(const Platform& platform, jobs::Run& run, const char* status) {
  Site site = begin_on_site(platform, run);
  site.status = status;
  platform.records.save(site);
  return site;
}

Json start(const Platform& platform, jobs::Run& run) {
  run.step("Starting the site.");
  const Site site = with_status(platform, run, "running");
  publish(platform, site, run.cancelled());
  follow_status(platform, site);
  return report(platform, run);
}

Json stop(const Platform& platform, jobs::Run& run) {
  run.step("Stopping the site.");
  follow_status(platform, with_status(platform, run, "stopped"));
  return report(platform, run);
}

Json restart(const Platform& platform, jobs::Run& run) {
  run.step("Restarting the site's PHP.");
  const Site site = begin_on_site(platform, run);
  take_offline(platform, site);
  follow_status(platform, site);
  return report(platform, run);
}

}  // namespace

Json reconcile(const Platform& platform, jobs::Run& run) {
  run.step("Writing the site's configuration.");
  Site recorded = begin_on_site(platform, run);
  if (!recorded.is_whole()) {
    throw Error(409, fmt::format("{} was never finished.", recorded.slug), "Delete it.");
  }
  if (!platform.secrets.open(recorded.sealed_database_password)) {
    run.info("Its database gets a new password, as the key to the stored one is lost.");
    recorded.sealed_database_password = platform.secrets.seal(random_token());
    platform.records.save(recorded);
  }
  // An update whose recovery could not even begin has left it so.
  if (is_closed(platform, recorded)) open_site(platform, run, recorded);
  Site site = recorded;
  give_address(platform, site);
  grant_database(platform, site);
  if (configure(platform, site)) take_offline(platform, site);
  std::exception_ptr failure;
  try {
    rewrite_links(platform, run, site, recorded.address.url);
    // The record changes last, so that another run repairs a failure.
    platform.records.save(site);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  publish(platform, site);
  follow_status(platform, site);
  if (failure) std::rethrow_exception(failure);

  if (site.address.url != recorded.address.url) {
    run_recipes(platform, run, site, {.hook = "afterUrlChange", .old_url = recorded.address.url});
  }
  try {
    renew_credential(platform, site, run.cancelled());
    platform.records.save(site);
  } catch (const Error& error) {
    run.warn("The gateway's password could not be checked.", error);
  }
  return report(platform, run);
}

void add_life_cycle_jobs(jobs::Types& types, const Platform& platform) {
  const auto add = [&](const char* name, const char* label, const char* description, const jobs::Work& work) {
    types.push_back(
        {.name = name, .label = label, .description = description, .work = work, .recover = work});
  };
  add("site.start", "Start a site", "Starts a site's PHP and lets visitors in.", bound(platform, start));
  add("site.stop", "Stop a site", "Turns visitors away and stops a site's PHP.", bound(platform, stop));
  add("site.restart", "Restart a site", "Replaces a site's PHP processes.", bound(platform, restart));
  add("site.reconcile", "Reconcile a site",
      "Writes a site's configuration anew, from its record and the settings.", bound(platform, reconcile));
  types.back().heavy = true;
}

}  // namespace platen::hosting
