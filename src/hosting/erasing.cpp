#include "hosting/erasing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "hosting/offsite/copies.h"

namespace platen::hosting {
namespace {

constexpr std::chrono::days checkpoint_lifetime{7};

/// Saves these backups as they are to be, erases their snapshots, and calls `done` for each.
void forget(const Platform& platform, const std::vector<Backup>& backups,
            const std::function<void(const Backup&)>& done) {
  std::map<std::pair<std::int64_t, std::int64_t>, Array> by_repository;  // By server and site.
  platform.database.transaction([&] {
    for (const Backup& backup : backups) {
      platform.backups.save(backup);
      by_repository[{backup.server_id, backup.site_id}].emplace_back(backup.id);
    }
  });
  std::optional<Error> failure;
  for (const auto& [repository, ids] : by_repository) {
    try {
      // A server that has been removed has taken its backups along.
      if (platform.servers.find(repository.first))
        platform.on(repository.first)
            .call("backup.forget", {{"repository", repository.second}, {"backups", ids}});
    } catch (const Error& error) {
      if (!is_unreachable(error)) throw;
      failure = error;
      continue;
    }
    for (const Backup& backup : backups) {
      if (std::pair(backup.server_id, backup.site_id) == repository) done(backup);
    }
  }
  if (failure) throw Error(*failure);
}

Json delete_backups(const Platform& platform, jobs::Run& run) {
  std::vector<Backup> backups;
  for (const Json& id : items_of(run.parameter("ids"))) {
    if (auto backup = platform.backups.find(id.as_int64())) backups.push_back(std::move(*backup));
  }
  run.step(fmt::format("Erasing {} backups.", backups.size()));
  erase_backups(platform, backups);
  return Object{{"deleted", items_of(run.parameter("ids")).size()}};
}

}  // namespace

std::optional<jobs::Job> job_using(const Backup& backup, const std::vector<jobs::Job>& active) {
  const auto job = std::ranges::find_if(active, [&](const jobs::Job& one) {
    return one.id == backup.job_id || at(one.parameters, "backupId") == backup.id ||
           std::ranges::count(items_of(at(one.parameters, "ids")), Json(backup.id)) > 0;
  });
  return job == active.end() ? std::nullopt : std::optional(*job);
}

void erase_backups(const Platform& platform, std::vector<Backup> backups) {
  for (Backup& backup : backups) backup.status = "deleting";
  forget(platform, backups, [&](const Backup& backup) { platform.backups.remove(backup); });
  if (!backups.empty()) queue_offsite_work(platform, own_order());
}

void erase_local_files(const Platform& platform, std::vector<Backup> backups) {
  for (Backup& backup : backups) {
    backup.files_present = false;
    platform.database.run("DELETE FROM copies WHERE backup_id = $1 AND status <> 'complete'", {backup.id});
  }
  forget(platform, backups, [](const Backup&) {});
}

void prune_backups(const Platform& platform, std::optional<std::int64_t> site_id) {
  const auto active = platform.jobs.active();
  const auto retention = platform.preferences.number("backupRetention");
  std::map<std::int64_t, std::int64_t> regular;  // By site.
  std::vector<Backup> expired;
  std::vector<Backup> copied;
  for (const Backup& backup : site_id ? platform.backups.of_site(*site_id) : platform.backups.list({})) {
    const bool is_whole = backup.status == "complete";
    const bool is_regular =
        is_whole && backup.files_present && (backup.type == "scheduled" || backup.is_of_panel());
    const bool is_surplus = is_regular && ++regular[backup.site_id] > retention;
    const bool is_stale = (!is_whole || (backup.type == "checkpoint" && backup.files_present)) &&
                          backup.created_at < now() - millis(checkpoint_lifetime);
    if ((!is_surplus && !is_stale && backup.status != "deleting") || job_using(backup, active)) continue;

    const auto copies = is_whole ? copies_of(platform, backup.id) : std::vector<Copy>();
    if (std::ranges::any_of(copies, &Copy::is_awaited)) continue;
    (std::ranges::any_of(copies, &Copy::is_complete) ? copied : expired).push_back(backup);
  }
  erase_backups(platform, expired);
  erase_local_files(platform, copied);
}

void add_erasing_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "backup.delete",
                   .label = "Delete backups",
                   .description = "Erases backups and frees their space.",
                   .work = bound(platform, delete_backups),
                   .recover = bound(platform, delete_backups),
                   .limit = std::chrono::hours(6),
                   .heavy = true});
}

}  // namespace platen::hosting
