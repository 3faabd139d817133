#include "hosting/backing_up.h"

#include <fmt/format.h>
#include <sys/file.h>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/process.h"
#include "base/version.h"
#include "host/machine.h"
#include "hosting/alerts.h"
#include "hosting/erasing.h"
#include "hosting/offsite/copies.h"
#include "hosting/runtime.h"
#include "hosting/site_code.h"
#include "store/copying.h"

namespace platen::hosting {
namespace {

constexpr std::chrono::minutes checkpoint_interval{15};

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

void complete(const Platform& platform, Backup& backup, const Json& taken) {
  backup.status = "complete";
  backup.size_bytes = integer_of(at(taken, "sizeBytes"));
  platform.database.transaction([&] {
    platform.backups.save(backup);
    order_copies(platform, backup);
  });
}

void fail(const Platform& platform, Backup& backup, const std::string& cause) {
  if (!cause.empty()) {
    raise_alert(platform, "backup.failed", backup.site_slug,
                fmt::format("A {} backup of {} failed. {}", backup.type, backup.site_slug, cause));
  }
  backup.status = "failed";
  platform.backups.save(backup);
}

/// Records the backup, and has `take` write it with these arguments.
Backup record(const Platform& platform, jobs::Run& run, Backup backup, Object manifest,
              const std::function<Json(const Object& arguments)>& take) {
  platform.backups.add(backup);
  assign(
      manifest,
      {{"format", 1}, {"slug", backup.site_slug}, {"type", backup.type}, {"createdAt", backup.created_at}});
  Json taken;
  try {
    taken = take(backup.on_host({{"manifest", manifest}}));
  } catch (const Interrupted&) {
    fail(platform, backup, run.is_overdue() ? "It ran past its time limit." : "");
    throw;
  } catch (const Error& error) {
    fail(platform, backup, error.sentences());
    throw;
  }
  complete(platform, backup, taken);
  if (const Strings unreadable = texts_of(at(taken, "unreadable")); !unreadable.empty()) {
    const std::string message =
        fmt::format("Backup {} of {} lacks files that could not be read: {}.", backup.id, backup.site_slug,
                    shorten(join(unreadable, ", "), 1000));
    run.warn(message);
    raise_alert(platform, "backup.incomplete", backup.site_slug, message);
  }
  run.info(fmt::format("Backup {} is complete, and added {} KB.", backup.id,
                       integer_of(at(taken, "addedBytes")).value_or(0) / 1024));
  return backup;
}

Object result_of(const Backup& backup) {
  return {{"backupId", backup.id}, {"sizeBytes", or_null(backup.size_bytes)}};
}

Json finish(const Platform& platform, jobs::Run& run, const Backup& backup) {
  try {
    if (backup.type == "scheduled" || backup.is_of_panel()) prune_backups(platform, backup.site_id);
  } catch (const Error& error) {
    run.warn("The oldest backups could not be erased.", error);
  }
  return result_of(backup);
}

Json back_up(const Platform& platform, jobs::Run& run) {
  const Site site = begin_on_site(platform, run);
  return finish(
      platform, run,
      take_backup(platform, run, site, text_of(run.parameter("type")), text_of(run.parameter("note"))));
}

Json back_up_panel(const Platform& platform, jobs::Run& run) {
  return finish(platform, run, take_panel_backup(platform, run));
}

Json recover_backup(const Platform& platform, jobs::Run& run) {
  const auto backup = settle_backup(platform, run);
  if (backup && backup->status == "complete") return result_of(*backup);
  throw jobs::stopped_midway("No backup was made; take it again.");
}

}  // namespace

Backup take_backup(const Platform& platform, jobs::Run& run, const Site& site, const std::string& type,
                   const std::string& note) {
  run.step(fmt::format("Taking a {} backup of the database and the files.", type));
  const Json found = survey(platform, site, {}, run.cancelled());
  const Backup backup{.site_id = site.id,
                      .site_slug = site.slug,
                      .type = type,
                      .note = note,
                      .url = site.address.url,
                      .php_version = site.php_version,
                      .job_id = run.job().id,
                      .wp_version = text_of(at(found, "wpVersion")),
                      .marks = members_of(at(found, "marks")),
                      .server_id = site.server_id};
  const Object manifest{{"title", site.title},
                        {"url", backup.url},
                        {"wpVersion", or_null(backup.wp_version)},
                        {"phpVersion", backup.php_version}};
  return record(platform, run, backup, manifest, [&](Object arguments) {
    arguments["database"] = site.database;
    return platform.on(site).call("backup.take", site.on_host(arguments), {.cancelled = run.cancelled()});
  });
}

Backup take_panel_backup(const Platform& platform, jobs::Run& run) {
  run.step("Taking a backup of the panel.");
  platform.database.run(
      "INSERT INTO sites (id, title, url, home, rest_root, user_agent, login, sealed_password) "
      "VALUES (0, '', '', '', '', '', '', '') ON CONFLICT DO NOTHING");
  const Backup backup{.site_slug = "panel", .type = "panel", .job_id = run.job().id};
  return record(platform, run, backup, {{"platenVersion", version()}}, [&](const Object& arguments) {
    const Descriptor alone = lock_file(platform.data_folder / "snapshot.lock", LOCK_EX);
    const auto draft = platform.data_folder / "snapshot";
    const std::shared_ptr<void> tidy_up(nullptr, [&](void*) {
      std::error_code ignored;
      std::filesystem::remove_all(draft, ignored);
    });
    host::remove_tree(draft);
    make_private_folder(draft);
    store::save_copy(platform.database.location(), draft / "platen.db");

    Strings pack{"tar",         "--create", "--dereference", "--file",      draft / "panel.tar",
                 "--directory", draft,      "platen.db",     "--directory", platform.data_folder};
    for (const char* name : {"secret.key", "platen.toml"}) {
      if (std::filesystem::exists(platform.data_folder / name)) pack.emplace_back(name);
    }
    run_or_throw("gather the panel's files", {pack}, {.cancelled = run.cancelled()});
    return platform.on(first_server)
        .call("backup.take_input", arguments,
              {.input = file_source(draft / "panel.tar"), .cancelled = run.cancelled()});
  });
}

std::optional<Backup> settle_backup(const Platform& platform, jobs::Run& run) {
  for (Backup& backup : platform.backups.list({})) {
    if (backup.job_id != run.job().id) continue;
    if (backup.status != "creating") return backup;
    const Json found = platform.on(backup).call("backup.find", backup.on_host());
    if (found.is_null()) {
      fail(platform, backup, "Platen stopped meanwhile.");
    } else {
      complete(platform, backup, found);
    }
    return backup;
  }
  return std::nullopt;
}

bool has_recent_backup(const Platform& platform, const Site& site) {
  const auto backups = platform.backups.list(
      {.site_ids = std::set{site.id}, .status = "complete", .server_id = site.server_id});
  return !backups.empty() && backups.front().created_at > now() - millis(checkpoint_interval);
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
  types.push_back({.name = "panel.snapshot",
                   .label = "Back up the panel",
                   .description = "Takes a snapshot of Platen's own store, secrets and settings.",
                   .work = bound(platform, back_up_panel),
                   .recover = bound(platform, recover_backup)});
}

}  // namespace platen::hosting
