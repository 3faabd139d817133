// A restore builds the backup's files and database beside the site's own, and switches to them. Until the job
// remembers that it has "switched", going back is a rename and a line of configuration.
#include <fmt/format.h>

#include "base/process.h"
#include "hosting/backing_up.h"
#include "hosting/inventory.h"
#include "hosting/links.h"
#include "hosting/recipes/running.h"
#include "hosting/runtime.h"
#include "hosting/site_code.h"
#include "hosting/visit.h"

namespace platen::hosting {
namespace {

const Json& remembered(const jobs::Run& run, std::string_view key) {
  return at(run.job().progress, key);
}

bool replaces(const jobs::Run& run, const char* part) {
  return run.parameter("part") == "both" || run.parameter("part") == part;
}

std::string new_database(const jobs::Run& run) {
  return fmt::format("site{}r{}", run.job().site_id, run.job().id);
}

/// Gives the site as it is to be.
Site stage(const Platform& platform, jobs::Run& run, const Site& site, const Backup& backup) {
  run.step(fmt::format("Unpacking and verifying backup {}.", backup.id));
  Site restored = site;
  if (replaces(run, "database")) {
    restored.database = new_database(run);
    grant_database(platform, restored);
  }
  if (replaces(run, "files") && contains(php_versions(platform, site.server_id), backup.php_version)) {
    restored.php_version = backup.php_version;
  } else if (replaces(run, "files")) {
    run.warn(fmt::format("The backup's PHP {} is not installed, so {} stays.", backup.php_version,
                         site.php_version));
  }
  const Object arguments = site.on_host({{"part", run.parameter("part")}, {"database", restored.database}});
  run.remember("folders", platform.on(site).call("restore.stage", backup.on_host(arguments),
                                                 {.cancelled = run.cancelled()}));
  return restored;
}

void switch_to(const Platform& platform, jobs::Run& run, const Site& site, Site& restored,
               const Backup& backup) {
  const bool was_up = site.status == "running" && probe(platform, site, run.cancelled()).up;
  run.step("Stopping the site, and switching to the backup.");
  run.remember("oldDatabase", Json(site.database));
  take_offline(platform, site);
  if (replaces(run, "database")) {
    if (!is_true(run.parameter("discardNewer"))) refuse_newer_data(platform, site, backup, run.cancelled());
    // A wp-config.php that names the old database must fail now, and not once that is gone.
    revoke_database(platform, site, site.database, false);
  }
  if (replaces(run, "files")) {
    platform.on(site).call("restore.place",
                           site.on_host({{"identity", at(remembered(run, "folders"), "new")}}));
  }
  configure(platform, restored);

  try {
    if (replaces(run, "database")) rewrite_links(platform, run, restored, backup.url);
    renew_credential(platform, restored, run.cancelled());
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    if (was_up) throw;
    run.warn("The restored WordPress does not run.", error);
  }
  if (site.status != "running") return;

  run.step("Starting the site.");
  bring_online(platform, restored, run.cancelled());
  const Verdict verdict = probe(platform, restored, run.cancelled());
  if (verdict.up) return;
  // A site that was broken already is no worse off, and may need its other part restored next.
  if (was_up) {
    throw Error(502, fmt::format("The restored site {}.", verdict.words()), "Choose another backup.");
  }
  run.warn(fmt::format("The restored site {}.", verdict.words()));
}

void roll_back(const Platform& platform, jobs::Run& run, const Site& site) {
  const bool was_stopped = !remembered(run, "oldDatabase").is_null();
  if (was_stopped) {
    take_offline(platform, site);
    platform.on(site).call("restore.place",
                           site.on_host({{"identity", at(remembered(run, "folders"), "old")}}));
  }
  platform.on(site).call("restore.clear", site.on_host());
  if (was_stopped) {
    grant_database(platform, site);
    configure(platform, site);
    follow_status(platform, site);
  }
  revoke_database(platform, site, new_database(run), true);
  run.info("The site is as it was before.");
}

Json clean_up(const Platform& platform, jobs::Run& run, const Site& site) {
  run.info("Removing what was replaced.");
  try {
    if (replaces(run, "database")) {
      revoke_database(platform, site, text_of(remembered(run, "oldDatabase")), true);
    }
    platform.on(site).call("restore.clear", site.on_host());
  } catch (const Error& error) {
    run.warn("What was replaced is still on the disk.", error);
  }
  note_inventory(platform, run, site);
  const auto backup = platform.backups.find(run.parameter("backupId").as_int64());
  if (backup && replaces(run, "database") && backup->url != site.address.url) {
    run_recipes(platform, run, site, {.hook = "afterUrlChange", .old_url = backup->url});
  }
  return Object{{"backupId", run.parameter("backupId")},
                {"preRestoreBackupId", remembered(run, "preRestoreBackupId")},
                {"url", site.address.url}};
}

Json restore(const Platform& platform, jobs::Run& run) {
  const Site site = begin_on_site(platform, run);
  const auto backup = platform.backups.find(run.parameter("backupId").as_int64());
  if (!backup || backup->status != "complete" || !backup->files_present) {
    throw Error(409, "The backup has been deleted.");
  }
  if (backup->server_id != site.server_id)
    throw Error(409, "The backup is on another server.", "Fetch it first.");
  Site restored;
  try {
    restored = stage(platform, run, site, *backup);
    if (!is_true(run.parameter("skipPreRestoreBackup"))) {
      run.remember("preRestoreBackupId", take_backup(platform, run, site, "pre_restore").id);
    }
    switch_to(platform, run, site, restored, *backup);
    platform.database.transaction([&] {
      platform.records.save(restored);
      run.remember("switched", true);
    });
  } catch (const std::exception&) {
    roll_back(platform, run, site);
    throw;
  }
  return clean_up(platform, run, restored);
}

Json recover(const Platform& platform, jobs::Run& run) {
  const Site site = begin_on_site(platform, run);
  publish(platform, site);
  settle_backup(platform, run);
  if (is_true(remembered(run, "switched"))) {
    follow_status(platform, site);
    return clean_up(platform, run, site);
  }
  roll_back(platform, run, site);
  throw jobs::stopped_midway("The site is as it was before; restore it again.");
}

}  // namespace

void add_restore_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "backup.restore",
                   .label = "Restore",
                   .description = "Replaces a site's files and database with a backup's.",
                   .work = bound(platform, restore),
                   .recover = bound(platform, recover),
                   .limit = std::chrono::hours(6),
                   .heavy = true});
}

}  // namespace platen::hosting
