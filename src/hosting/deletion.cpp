// Deleting a site. Nothing is removed until its status is "deleting", and from then on all of it is.
#include <fmt/format.h>

#include "hosting/backing_up.h"
#include "hosting/erasing.h"
#include "hosting/recipes/running.h"
#include "hosting/runtime.h"
#include "hosting/servers/applying.h"
#include "hosting/servers/moving.h"

namespace platen::hosting {
namespace {

Json finish(const Platform& platform, jobs::Run& run) {
  if (const auto site = platform.records.find(run.job().site_id)) {
    run.info("Removing the site's files, database and services.");
    destroy(platform, *site);
  }
  const Json& final_backup = at(run.job().progress, "finalBackupId");
  if (is_true(run.parameter("deleteBackups"))) {
    run.info("Erasing its earlier backups.");
    auto backups = platform.backups.of_site(run.job().site_id);
    std::erase_if(backups, [&](const Backup& backup) { return final_backup == backup.id; });
    erase_backups(platform, backups);
  }
  return Object{{"finalBackupId", final_backup}};
}

/// No visitor can write to the site meanwhile, so the backup lacks nothing.
void take_final_backup(const Platform& platform, jobs::Run& run, const Site& site) {
  try {
    take_offline(platform, site);
    run.remember("finalBackupId", take_backup(platform, run, site, "final").id);
  } catch (const Error&) {
    follow_status(platform, site);
    run.warn("The site is kept. To delete it without a last backup, pass finalBackup=false.");
    throw;
  }
}

Json remove(const Platform& platform, jobs::Run& run) {
  Site site = platform.records.get(run.job().site_id);
  if (is_true(run.parameter("forget"))) {
    platform.records.remove(site);
    for (const char* part : {"web", "ftp"}) mark_pending(platform, site.server_id, part);
    run.info("The site is forgotten. Its files and database stay on its server.");
    return Object{{"finalBackupId", nullptr}};
  }
  if (!site.is_hosted()) {
    platform.sites.disconnect(site);
    run.info("The site is disconnected. Revoke its Application Password in its wp-admin.");
    return Object{{"finalBackupId", nullptr}};
  }
  begin_on_site(platform, run);
  discard_other_copy(platform, site);
  if (site.is_whole() && is_true(run.parameter("finalBackup"))) take_final_backup(platform, run, site);
  if (site.is_whole()) run_recipes(platform, run, site, {.hook = "beforeRemove"});
  site.status = "deleting";
  platform.records.save(site);
  return finish(platform, run);
}

Json recover(const Platform& platform, jobs::Run& run) {
  const auto site = platform.records.find(run.job().site_id);
  if (site && (!site->is_hosted() || is_true(run.parameter("forget")))) return remove(platform, run);
  if (site) begin_on_site(platform, run);
  if (!site || site->status == "deleting") return finish(platform, run);
  settle_backup(platform, run);
  follow_status(platform, *site);
  throw jobs::stopped_midway("The site is still there; delete it again.");
}

}  // namespace

void add_deletion_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "site.delete",
                   .label = "Delete a site",
                   .description = "Takes a last backup and destroys a site, or disconnects an external one.",
                   .work = bound(platform, remove),
                   .recover = bound(platform, recover),
                   .limit = std::chrono::hours(6),
                   .heavy = true});
}

}  // namespace platen::hosting
