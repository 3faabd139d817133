#include "hosting/offsite/recovery.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/descriptor.h"
#include "base/pattern.h"
#include "hosting/creation.h"
#include "hosting/offsite/copies.h"
#include "hosting/runtime.h"
#include "hosting/servers/sending.h"

namespace platen::hosting {
namespace {

/// The stored destination that made these snapshots, or else a new one, reached as `definition` says.
Destination adopt_destination(const Platform& platform, const Object& definition,
                              const std::set<std::string>& there) {
  for (Destination& destination : destinations(platform)) {
    const auto copies = copies_at(platform, destination.id);
    if (at(destination.definition, "cryptPassword") != at(definition, "cryptPassword") ||
        (std::ranges::any_of(copies, &Copy::is_complete) &&
         std::ranges::none_of(copies, [&](const Copy& copy) { return there.contains(copy.snapshot); }))) {
      continue;
    }
    assign(destination.definition, pick(definition, {"provider", "config", "secrets"}));
    save_destination(platform, destination);
    return std::move(destination);
  }
  throw Error(409, "The panel's backup knows nothing of this destination.",
              "Recover from the one that it was copied to.");
}

/// Takes {backupId, destinationId, status}. It can be run again.
Json recover_site(const Platform& platform, jobs::Run& run) {
  Site site = begin_on_site(platform, run);
  auto backup = platform.backups.find(run.parameter("backupId").as_int64());
  try {
    if (!backup) throw Error(409, "The backup has been deleted.");
    if (!backup->files_present) {
      fetch_backup(platform, run, *backup,
                   destination_with(platform, run.parameter("destinationId").as_int64()));
    }
    if (const Strings installed = php_versions(platform, site.server_id);
        !contains(installed, site.php_version) && !installed.empty()) {
      site.php_version = installed.back();
    }
    take_offline(platform, site);
    revoke_database(platform, site, site.database, true);
    prepare_site(platform, run, site);
    populate(platform, site, "none", run.cancelled());
    fill_from_backup(platform, run, site, *backup);
    site.status = text_of(run.parameter("status"));
    follow_status(platform, site);
    platform.records.save(site);
  } catch (const Error&) {
    site.status = "error";
    platform.records.save(site);
    throw;
  }
  return Object{{"url", site.address.url},
                {"backupId", backup->id},
                {"backupCreatedAt", backup->created_at},
                {"up", or_null(platform.records.get(site.id).health.up)}};
}

}  // namespace

Json fetch_panel(const Platform& platform, const Object& definition, const std::filesystem::path& folder) {
  const Destination destination{.definition = definition};
  Json snapshots = platform.on(first_server).call("offsite.list", destination.on_host(platform));
  std::string newest;
  for (const Json& snapshot : items_of(snapshots)) {
    if (contains(texts_of(at(snapshot, "tags")), "of-panel")) newest = text_of(at(snapshot, "id"));
  }
  if (newest.empty()) {
    throw Error(404, "The destination holds no backup of a panel.", "Check its bucket, prefix or path.");
  }

  const auto archive = folder / "panel.tar";
  const Descriptor file(archive, O_WRONLY | O_CREAT | O_TRUNC);
  platform.on(first_server)
      .call("offsite.read", destination.on_host(platform, {{"snapshot", newest}}),
            {.output = [&](std::string_view piece) { file.write_all(piece); }});
  run_or_throw("unpack the panel's backup",
               {{"tar", "--extract", "--no-same-owner", "--file", archive, "--directory", folder}});
  std::filesystem::remove(archive);
  return snapshots;
}

Strings adopt_store(const Platform& platform, const Object& definition, const Json& snapshots) {
  static const Pattern backup_tag(R"(\bbackup-(\d+))");
  std::set<std::string> there;
  std::int64_t highest_id = 0;
  for (const Json& snapshot : items_of(snapshots)) {
    there.insert(text_of(at(snapshot, "id")));
    highest_id = std::max(
        highest_id, parse_integer(backup_tag.find(dump(at(snapshot, "tags"))).value_or("")).value_or(0));
  }

  Strings lost;
  store::Database& database = platform.database;
  database.transaction([&] {
    const Destination destination = adopt_destination(platform, definition, there);
    database.run(
        "UPDATE jobs SET status = 'canceled', finished_at = $1, sealed_parameters = NULL WHERE finished_at "
        "IS NULL",
        {now()});
    // What they displaced was on the machine that is gone.
    database.run(
        "DELETE FROM changes WHERE id IN (SELECT change_id FROM file_changes) AND site_id NOT IN (SELECT "
        "site_id FROM hosted_sites WHERE server_id <> 1)");
    database.run("DELETE FROM leases");
    database.run("DELETE FROM preferences WHERE name = 'firstServerFolder'");
    database.run("UPDATE hosted_sites SET log_cursor = NULL WHERE server_id = 1");
    database.run("UPDATE sqlite_sequence SET seq = max(seq, $1) WHERE name = 'backups'", {highest_id});
    database.run("UPDATE backups SET files_present = 0 WHERE server_id = 1");
    database.run(
        "DELETE FROM copies WHERE status <> 'complete' OR (destination_id = $1 AND snapshot NOT IN (SELECT "
        "value FROM json_each($2)))",
        {destination.id, dump(Array(there.begin(), there.end()))});
    drop_lost_backups(platform);

    Object plans;
    for (Site& site : platform.records.hosted()) {
      if (site.server_id != first_server) continue;  // It is still where it was.
      const auto newest = database.number(
          "SELECT max(backup_id) FROM copies JOIN backups ON backups.id = backup_id WHERE destination_id = "
          "$1 AND site_id = $2 AND backups.status = 'complete'",
          {destination.id, site.id});
      if (!newest || site.status == "deleting") {
        if (site.is_whole()) lost.push_back(site.slug);
        platform.records.remove(site);
        continue;
      }
      plans[std::to_string(site.id)] = Object{{"backupId", *newest},
                                              {"destinationId", destination.id},
                                              {"status", site.status == "stopped" ? "stopped" : "running"}};
      site.status = "provisioning";
      platform.records.save(site);
    }
    platform.preferences.set({{"recovery", plans}});
    queue_recoveries(platform);
  });
  return lost;
}

std::vector<jobs::Job> queue_recoveries(const Platform& platform) {
  const Json plans = platform.preferences.get("recovery");
  std::vector<jobs::Job> queued;
  for (const Site& site : platform.records.hosted()) {
    jobs::Order order =
        for_site(own_order("site.recover", "Bring the site back from its off-site copy"), site);
    order.parameters = members_of(at(plans, std::to_string(site.id)));
    if (order.parameters.empty() || site.is_whole() || site.status == "deleting") continue;
    const auto active = platform.jobs.active(site.id);
    queued.push_back(active.empty() ? platform.jobs.add(order) : active.front());
  }
  return queued;
}

void add_recovery_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "site.recover",
                   .label = "Recover a site",
                   .description = "Brings a site back on a new machine, for `platen recover`.",
                   .work = bound(platform, recover_site),
                   .recover = bound(platform, recover_site),
                   .limit = std::chrono::hours(24),
                   .heavy = true,
                   .internal = true});
}

}  // namespace platen::hosting
