// The jobs that copy backups to destinations, erase them there, and fetch them back.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "hosting/alerts.h"
#include "hosting/backing_up.h"
#include "hosting/erasing.h"
#include "hosting/offsite/copies.h"
#include "hosting/servers/sending.h"

namespace platen::hosting {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t most_attempts = 10;

/// One job's work at one destination. With a backup's id, it sends no other site's.
class Transfer {
 public:
  Transfer(const Platform& platform, jobs::Run& run, Destination destination)
      : platform_(platform),
        run_(run),
        destination_(std::move(destination)),
        only_(integer_of(run.parameter("backupId"))) {}

  /// Returns how many it copied.
  std::int64_t perform() {
    try {
      run_.step(fmt::format("Looking at what {} has.", destination_.name()));
      notice_losses(call("offsite.list", {{"creates", true}}));
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      for (Copy& copy : due()) record_failure(copy, error);
      postpone_erasing();
      throw;
    }

    send_due();
    if (lacks_panel()) {
      take_panel_backup(platform_, run_);
      send_due();
      prune_backups(platform_, 0);
    }
    // Until the destination has a panel that knows the new copies, a recovery needs the old ones.
    if (failure_) throw Error(*failure_);
    if (!only_) erase_old();
    return sent_;
  }

 private:
  Json call(const char* action, Object arguments, std::int64_t server_id = first_server) const {
    return platform_.on(server_id).call(action, destination_.on_host(platform_, std::move(arguments)),
                                        {.cancelled = run_.cancelled()});
  }

  /// The folder may have been emptied, or the settings may name another.
  void notice_losses(const Json& snapshots) {
    for (const Json& snapshot : items_of(snapshots)) there_.insert(text_of(at(snapshot, "id")));
    for (Copy& copy : copies_at(platform_, destination_.id)) {
      if (!copy.is_complete() || there_.contains(copy.snapshot)) continue;
      const auto backup = platform_.backups.find(copy.backup_id);
      copy.status = "failed";
      copy.error = "The destination no longer has it.";
      copy.ended_at = now();
      if (backup && backup->files_present && destination_.may_erase()) copy.next_attempt_at = now();
      save_copy(platform_, copy);
    }
  }

  /// Oldest first.
  std::vector<Copy> due() const {
    auto copies = copies_at(platform_, destination_.id);
    std::erase_if(copies, [&](const Copy& copy) {
      if (copy.next_attempt_at.value_or(now() + 1) > now()) return true;
      return only_ && copy.backup_id != only_ &&
             !platform_.backups.find(copy.backup_id).value_or(Backup()).is_of_panel();
    });
    std::ranges::reverse(copies);
    return copies;
  }

  void send_due() {
    for (auto copies = due(); !copies.empty(); copies = due()) send(copies.front());
  }

  void send(Copy& copy) {
    run_.step(fmt::format("Copying backup {}.", copy.backup_id));
    copy.status = "uploading";
    save_copy(platform_, copy);
    try {
      const auto backup = platform_.backups.find(copy.backup_id);
      if (!backup || !backup->files_present) throw Error(409, "The backup's files are not on this machine.");
      copy.snapshot = text_of(call("offsite.send", backup->on_host(), backup->server_id));
    } catch (const Interrupted&) {
      copy.status = "pending";
      save_copy(platform_, copy);
      throw;
    } catch (const Error& error) {
      record_failure(copy, error);
      run_.warn(fmt::format("Backup {} was not copied.", copy.backup_id), error);
      if (!is_unreachable(error)) failure_ = error;
      return;
    }
    copy.status = "complete";
    copy.error.clear();
    copy.ended_at = now();
    copy.next_attempt_at.reset();
    ++copy.attempts;
    save_copy(platform_, copy);
    there_.insert(copy.snapshot);
    ++sent_;
  }

  void record_failure(Copy& copy, const Error& error) const {
    copy.status = "failed";
    copy.error = error.sentences();
    copy.ended_at = now();
    copy.next_attempt_at = now() + (millis(5min) << std::min<std::int64_t>(copy.attempts, 6));
    if (++copy.attempts >= most_attempts) copy.next_attempt_at.reset();
    save_copy(platform_, copy);
  }

  /// A recovery finds the sites' copies through the panel's, so that must be the last to arrive.
  bool lacks_panel() const {
    std::optional<Millis> last_panel;
    std::optional<Millis> last_site;
    for (const Copy& copy : copies_at(platform_, destination_.id)) {
      const auto backup = platform_.backups.find(copy.backup_id);
      if (backup && backup->is_of_panel() && (copy.is_complete() || copy.is_awaited())) {
        last_panel = std::max(last_panel, std::optional(backup->created_at));
      }
      if (backup && !backup->is_of_panel() && copy.is_complete()) {
        last_site = std::max(last_site, copy.ended_at);
      }
    }
    return destination_.takes("panel") && last_site > last_panel;
  }

  void erase_old() {
    const auto kept = integer_of(at(destination_.definition, "retentionScheduled")).value_or(0);
    std::map<std::int64_t, std::int64_t> regular;  // By site.
    for (const Copy& copy : copies_at(platform_, destination_.id)) {
      const auto backup = platform_.backups.find(copy.backup_id);
      const bool is_regular =
          backup && copy.is_complete() && (backup->type == "scheduled" || backup->is_of_panel());
      if (is_regular && ++regular[backup->site_id] > kept && kept > 0 && destination_.may_erase()) {
        platform_.database.run("UPDATE copies SET backup_id = NULL WHERE id = $1", {copy.id});
        if (!backup->files_present && copies_of(platform_, backup->id).empty()) {
          platform_.backups.remove(*backup);
        }
      }
    }

    const auto leaving = platform_.database.run(
        "SELECT id, snapshot FROM copies WHERE destination_id = $1 AND backup_id IS NULL", {destination_.id});
    Array snapshots;
    for (const auto& row : leaving) {
      if (destination_.may_erase() && there_.contains(store::text_in(row, "snapshot"))) {
        snapshots.push_back(at(row, "snapshot"));
      }
    }
    postpone_erasing();
    if (!snapshots.empty()) {
      run_.step(fmt::format("Erasing {} old copies.", snapshots.size()));
      call("offsite.forget", {{"snapshots", snapshots}});
    }
    for (const auto& row : leaving) {
      platform_.database.run("DELETE FROM copies WHERE id = $1", {store::number_in(row, "id")});
    }
  }

  /// So that a failure is not met again every few minutes.
  void postpone_erasing() const {
    platform_.database.run(
        "UPDATE copies SET next_attempt_at = $2 WHERE destination_id = $1 AND backup_id IS NULL",
        {destination_.id, now() + millis(6h)});
  }

  const Platform& platform_;
  jobs::Run& run_;
  Destination destination_;
  std::optional<std::int64_t> only_;
  std::set<std::string> there_;  ///< The destination's snapshots.
  std::optional<Error> failure_;
  std::int64_t sent_ = 0;
};

/// Takes {destinationIds, backupId?}.
Json copy_backups(const Platform& platform, jobs::Run& run) {
  settle_backup(platform, run);
  std::optional<Error> failure;
  std::int64_t copied = 0;
  for (const Destination& destination : destinations(platform)) {
    if (std::ranges::count(items_of(run.parameter("destinationIds")), Json(destination.id)) == 0) continue;
    try {
      copied += Transfer(platform, run, destination).perform();
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      failure = Error(error.status(), fmt::format("{}: {}", destination.name(), error.what()), error.hint())
                    .with(error.details());
      raise_alert(platform, "offsite.failed", run.job().site_slug,
                  "Backups could not be copied to " + failure->sentences());
    }
  }
  if (failure) throw Error(*failure);
  return Object{{"copied", copied}};
}

/// Takes {backupId, destinationId?}.
Json fetch(const Platform& platform, jobs::Run& run) {
  auto backup = platform.backups.find(run.parameter("backupId").as_int64());
  if (!backup || backup->status != "complete") throw Error(409, "The backup has been deleted.");
  if (const auto destination_id = integer_of(run.parameter("destinationId"))) {
    fetch_backup(platform, run, *backup, destination_with(platform, *destination_id));
  } else {
    run.step(fmt::format("Fetching backup {} from the other server.", backup->id));
    send_backup(platform, *backup, home_of(platform, *backup), run.cancelled());
  }
  return Object{{"backupId", backup->id}};
}

/// Erases the copies that this panel made at a destination, and then forgets that.
Json purge(const Platform& platform, jobs::Run& run) {
  const Destination destination =
      destination_with(platform, run.parameter("destinationIds").at(0).as_int64());
  run.step(fmt::format("Erasing the copies at {}.", destination.name()));
  const Json there = platform.on(first_server)
                         .call("offsite.list", destination.on_host(platform), {.cancelled = run.cancelled()});
  Array ours;
  for (const Json& snapshot : items_of(there)) {
    if (platform.database.number("SELECT 1 FROM copies WHERE destination_id = $1 AND snapshot = $2",
                                 {destination.id, text_of(at(snapshot, "id"))})) {
      ours.push_back(at(snapshot, "id"));
    }
  }
  if (!ours.empty()) {
    platform.on(first_server)
        .call("offsite.forget", destination.on_host(platform, {{"snapshots", ours}}),
              {.cancelled = run.cancelled()});
  }
  return remove_destination(platform, destination);
}

}  // namespace

void add_offsite_jobs(jobs::Types& types, const Platform& platform) {
  const auto add = [&](const char* name, const char* label, const char* description, const jobs::Work& work) {
    types.push_back({.name = name,
                     .label = label,
                     .description = description,
                     .work = work,
                     .recover = work,
                     .limit = 24h});
  };
  add("backup.offsite", "Copy off-site", "Copies backups to a destination, and erases old ones there.",
      bound(platform, copy_backups));
  add("backup.fetch", "Fetch a backup", "Brings a backup back from a destination or another server.",
      bound(platform, fetch));
  add("backup.purge", "Empty a destination", "Erases this panel's copies at a destination, and forgets it.",
      bound(platform, purge));
}

}  // namespace platen::hosting
