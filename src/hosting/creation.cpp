// Making a site. Its record is stored with its job, and any failure removes both the record and all that was
// made.
#include "hosting/creation.h"

#include <fmt/format.h>

#include "base/process.h"
#include "hosting/addresses.h"
#include "hosting/backing_up.h"
#include "hosting/components.h"
#include "hosting/inventory.h"
#include "hosting/outside.h"
#include "hosting/recipes/running.h"
#include "hosting/runtime.h"
#include "hosting/servers/sending.h"
#include "hosting/site_code.h"
#include "hosting/visit.h"

namespace platen::hosting {
namespace {

Object result_of(const jobs::Run& run, const Site& site) {
  if (site.is_staging()) {
    return {{"url", site.address.url},
            {"visitorUser", "staging"},
            {"visitorPassword", site.address.visitor_password},
            {"up", or_null(site.health.up)}};
  }
  return {{"url", site.address.url}, {"adminPassword", run.parameter("adminPassword")}};
}

void install(const Platform& platform, jobs::Run& run, Site& site) {
  run.step("Installing WordPress.");
  const Object input{{"title", site.title},
                     {"user", site.admin_user},
                     {"email", site.admin_email},
                     {"password", run.parameter("adminPassword")},
                     {"public", !is_true(run.parameter("discourageSearchEngines"))}};
  const Json installed = run_task(platform, site, {"install", input}, run.cancelled());
  site.login = text_of(at(installed, "credential", "login"));
  site.sealed_password = platform.secrets.seal(text_of(at(installed, "credential", "password")));
  store_inventory(platform, site, members_of(at(installed, "inventory")));
}

/// Runs a step that the site can do without. Returns whether it succeeded.
bool attempt(jobs::Run& run, const std::string& what, const std::function<void()>& work) {
  run.step(fmt::format("Installing {}.", what));
  try {
    work();
    return true;
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    run.warn(fmt::format("The site goes without {}.", what), error);
    return false;
  }
}

void install_extras(const Platform& platform, jobs::Run& run, Site& site) {
  const auto install_language = [&] {
    require_online(platform);
    run_for_job(platform, run, site, "install the language",
                wp_command({"language", "core", "install", site.locale, "--activate"}));
  };
  if (site.locale != "en_US" && !attempt(run, "the language " + site.locale, install_language)) {
    site.locale = "en_US";
  }

  const Array& plugins = items_of(run.parameter("plugins"));
  for (const Json& source : plugins) {
    const std::string slug = text_of(at(source, "slug"));
    attempt(run, "the plugin " + slug, [&] {
      install_component(platform, run, site, "plugin", source);
      run_for_job(platform, run, site, "activate " + slug, wp_command({"plugin", "activate", slug}));
    });
  }
  if (plugins.empty()) return;
  note_inventory(platform, run, site);
  run_recipes(platform, run, site, {.hook = "afterInstall"});
}

void open(const Platform& platform, jobs::Run& run, Site& site) {
  run.step("Opening the site to visitors.");
  bring_online(platform, site, run.cancelled());
  Verdict verdict = probe(platform, site, run.cancelled());
  if (!verdict.up && !is_blank(run.parameter("plugins"))) {
    run.warn(fmt::format("With its plugins the site {}, so they are switched off.", verdict.words()));
    run_for_job(platform, run, site, "deactivate the plugins",
                wp_command({"plugin", "deactivate", "--all", "--skip-plugins"}));
    note_inventory(platform, run, site);
    verdict = probe(platform, site, run.cancelled());
  }
  if (!verdict.up) {
    throw Error(502, fmt::format("The new site {}.", verdict.words()),
                "`platen doctor` checks this machine.");
  }
}

/// What cannot be removed now keeps its record, so that it can be deleted later.
void roll_back(const Platform& platform, jobs::Run& run, Site site) {
  try {
    destroy(platform, site);
    run.info("All that was made of the site has been removed.");
  } catch (const Error& error) {
    run.warn("Not all of the site could be removed; delete it.", error);
    site.status = "error";
    platform.records.save(site);
  }
}

void fill_anew(const Platform& platform, jobs::Run& run, Site& site) {
  platform.on(site).call("site.start", site.on_host());  // PHP starts while the rest is done.
  run.step("Copying WordPress.");
  populate(platform, site, "whole", run.cancelled());
  install(platform, run, site);
  install_extras(platform, run, site);
  open(platform, run, site);
}

Json create(const Platform& platform, jobs::Run& run, Filling fill) {
  Site site = platform.records.get(run.job().site_id);
  try {
    run.step("Starting the shared services.");
    begin_on_site(platform, run);
  } catch (const Error&) {
    platform.records.remove(site);
    throw;
  }

  try {
    prepare_site(platform, run, site);
    fill(platform, run, site);
    site.status = "running";
    platform.records.save(site);
  } catch (const std::exception&) {
    roll_back(platform, run, site);
    throw;
  }
  return result_of(run, platform.records.get(site.id));
}

Json recover(const Platform& platform, jobs::Run& run) {
  if (const auto site = platform.records.find(run.job().site_id)) {
    begin_on_site(platform, run);
    settle_backup(platform, run);
    if (site->status == "running") {
      follow_status(platform, *site);
      return result_of(run, *site);
    }
    roll_back(platform, run, *site);
  }
  throw jobs::stopped_midway("The site was not made; create it again.");
}

}  // namespace

void prepare_site(const Platform& platform, jobs::Run& run, Site& site) {
  run.step("Making the site's database and sandbox.");
  give_address(platform, site);
  platform.records.save(site);
  configure(platform, site);
  grant_database(platform, site);
  publish(platform, site, run.cancelled());
}

jobs::Type making_a_site(const Platform& platform, jobs::Type type, Filling fill) {
  type.work = [&platform, fill](jobs::Run& run) { return create(platform, run, fill); };
  type.recover = bound(platform, recover);
  type.withdraw = [&platform](const jobs::Job& job) {
    platform.records.remove(platform.records.get(job.site_id));
  };
  type.heavy = true;
  return type;
}

void add_creation_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back(making_a_site(platform,
                                {.name = "site.create",
                                 .label = "Create a site",
                                 .description = "Makes a new WordPress site, or leaves nothing."},
                                fill_anew));
}

}  // namespace platen::hosting
