#include "hosting/backing_up.h"

#include <fmt/format.h>

#include "base/process.h"
#include "hosting/runtime.h"
#include "hosting/site_code.h"

namespace platen::hosting {
namespace {

constexpr std::chrono::minutes checkpoint_interval{15};
constexpr std::chrono::days checkpoint_lifetime{7};

/// {wpVersion, marks, counts}, or null for a site whose WordPress does not run.
Json survey(const Platform& platform, const Site& site, const Object& marks, const Cancelled& cancelled) {
  try {
    return run_task(platform, site, {.name = "newer", .input = {{"after", marks}}, .read_only = true},
                    cancelled);
  } catch (const Interrupted&) {
    throw;
  } catch (const Error&) {
    return nullptr;
  }
}

Object result_of(const Backup& backup) {
  return {{"backupId", backup.id}, {"sizeBytes", or_null(backup.size_bytes)}};
}

Json back_up(const Platform& platform, jobs::Run& run) {
  const Site site = begin_on_site(platform, run);
  const Backup backup =
      take_backup(platform, run, site, text_of(run.parameter("type")), text_of(run.parameter("note")));
  try {
    if (backup.type == "scheduled") prune_backups(platform, site.id);
  } catch (const Error& error) {
    run.warn("The oldest backups could not be erased.", error);
  }
  return result_of(backup);
}

Json recover_backup(const Platform& platform, jobs::Run& run) {
  const auto backup = settle_backup(platform, run);
  if (backup && backup->status == "complete") return result_of(*backup);
  throw jobs::stopped_midway("No backup was made; take it again.");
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

Backup take_backup(const Platform& platform, jobs::Run& run, const Site& site, const std::string& type,
                   const std::string& note) {
  run.step(fmt::format("Taking a {} backup of the database and the files.", type));
  const Json found = survey(platform, site, {}, run.cancelled());
  Backup backup{.site_id = site.id,
                .site_slug = site.slug,
                .type = type,
                .note = note,
                .url = site.address.url,
                .php_version = site.php_version,
                .job_id = run.job().id,
                .wp_version = text_of(at(found, "wpVersion")),
                .marks = members_of(at(found, "marks"))};
  platform.backups.add(backup);
  const Object manifest{{"format", 1},
                        {"slug", site.slug},
                        {"title", site.title},
                        {"url", backup.url},
                        {"type", type},
                        {"createdAt", backup.created_at},
                        {"wpVersion", or_null(backup.wp_version)},
                        {"phpVersion", backup.php_version}};
  Json taken;
  try {
    taken = platform.host.call(
        "backup.take", backup.on_host(site.on_host({{"database", site.database}, {"manifest", manifest}})),
        {.cancelled = run.cancelled()});
  } catch (const Error&) {
    backup.status = "failed";
    platform.backups.save(backup);
    throw;
  }
  backup.status = "complete";
  backup.size_bytes = integer_of(at(taken, "sizeBytes"));
  platform.backups.save(backup);
  if (const Json& skipped = at(taken, "skipped"); !is_blank(skipped)) {
    run.warn("Some files are not in it.", Error(500, "They could not be read.").with("output", skipped));
  }
  run.info(fmt::format("Backup {} is complete, and added {} KB.", backup.id,
                       integer_of(at(taken, "addedBytes")).value_or(0) / 1024));
  return backup;
}

std::optional<Backup> settle_backup(const Platform& platform, jobs::Run& run) {
  for (Backup& backup : platform.backups.of_site(run.job().site_id)) {
    if (backup.job_id != run.job().id) continue;
    if (backup.status != "creating") return backup;
    const Json found = platform.host.call("backup.find", backup.on_host());
    backup.status = found.is_null() ? "failed" : "complete";
    backup.size_bytes = integer_of(at(found, "sizeBytes"));
    platform.backups.save(backup);
    return backup;
  }
  return std::nullopt;
}

bool has_recent_backup(const Platform& platform, const Site& site) {
  const auto backups = platform.backups.list({.site_ids = std::set{site.id}, .status = "complete"});
  return !backups.empty() && backups.front().created_at > now() - millis(checkpoint_interval);
}

std::optional<jobs::Job> job_using(const Backup& backup, const std::vector<jobs::Job>& active) {
  const auto job = std::ranges::find_if(active, [&](const jobs::Job& one) {
    return one.id == backup.job_id || at(one.parameters, "backupId") == backup.id ||
           std::ranges::count(items_of(at(one.parameters, "ids")), Json(backup.id)) > 0;
  });
  return job == active.end() ? std::nullopt : std::optional(*job);
}

void erase_backups(const Platform& platform, std::vector<Backup> backups) {
  std::map<std::int64_t, Array> by_repository;
  platform.database.transaction([&] {
    for (Backup& backup : backups) {
      backup.status = "deleting";
      platform.backups.save(backup);
      by_repository[backup.site_id].emplace_back(backup.id);
    }
  });
  for (const auto& [repository, ids] : by_repository) {
    platform.host.call("backup.forget", {{"repository", repository}, {"backups", ids}});
    for (const Backup& backup : backups) {
      if (backup.site_id == repository) platform.backups.remove(backup);
    }
  }
}

void prune_backups(const Platform& platform, std::optional<std::int64_t> site_id) {
  const auto active = platform.jobs.active();
  const auto retention = platform.preferences.number("backupRetention");
  std::map<std::int64_t, std::int64_t> scheduled;  // By site.
  std::vector<Backup> expired;
  for (const Backup& backup : site_id ? platform.backups.of_site(*site_id) : platform.backups.list({})) {
    const bool is_whole = backup.status == "complete";
    const bool is_surplus = is_whole && backup.type == "scheduled" && ++scheduled[backup.site_id] > retention;
    const bool is_stale =
        (!is_whole || backup.type == "checkpoint") && backup.created_at < now() - millis(checkpoint_lifetime);
    if ((is_surplus || is_stale || backup.status == "deleting") && !job_using(backup, active)) {
      expired.push_back(backup);
    }
  }
  erase_backups(platform, expired);
}

void refuse_newer_data(const Platform& platform, const Site& site, const Backup& backup,
                       const Cancelled& cancelled) {
  // Nothing in this site is in the backup of an earlier one with its slug.
  const Json found = survey(platform, site, backup.site_id == site.id ? backup.marks : Object(), cancelled);
  Strings newer;
  for (const auto& [kind, count] : members_of(at(found, "counts"))) {
    if (count != 0) newer.push_back(fmt::format("{}: {}", std::string_view(kind), text_of(count)));
  }
  if (newer.empty()) return;
  throw Error(
      409, fmt::format("The restore would lose what is newer than the backup ({}).", join(newer, ", ")),
      R"(Restore only the files, with part: "files", or ask the site's owner and pass discardNewer: true.)")
      .with(members_of(at(found, "counts")));
}

void add_backup_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "backup.create",
                   .label = "Back up",
                   .description = "Takes a snapshot of a site's database and files.",
                   .work = bound(platform, back_up),
                   .recover = bound(platform, recover_backup),
                   .limit = std::chrono::hours(6),
                   .heavy = true});
  types.push_back({.name = "backup.delete",
                   .label = "Delete backups",
                   .description = "Erases backups and frees their space.",
                   .work = bound(platform, delete_backups),
                   .recover = bound(platform, delete_backups),
                   .limit = std::chrono::hours(6),
                   .heavy = true});
}

}  // namespace platen::hosting
