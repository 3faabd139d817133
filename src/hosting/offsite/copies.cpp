#include "hosting/offsite/copies.h"

#include <fmt/format.h>

#include <algorithm>

#include "hosting/offsite/providers.h"

namespace platen::hosting {
namespace {

using store::number_in;
using store::text_in;

std::vector<Copy> copies_where(const Platform& platform, const std::string& condition, std::int64_t id) {
  std::vector<Copy> copies;
  for (const auto& row : platform.database.run("SELECT * FROM copies WHERE backup_id IS NOT NULL AND " +
                                                   condition + " ORDER BY backup_id DESC, id",
                                               {id})) {
    copies.push_back({number_in(row, "id"), number_in(row, "backup_id"), number_in(row, "destination_id"),
                      text_in(row, "status"), text_in(row, "snapshot"), number_in(row, "attempts"),
                      integer_of(at(row, "next_attempt_at")), text_in(row, "error"),
                      number_in(row, "created_at"), integer_of(at(row, "ended_at")),
                      integer_of(at(row, "drilled_at"))});
  }
  return copies;
}

}  // namespace

Object Destination::on_host(const Platform& platform, Object more) const {
  more["remote"] = remote_for(platform.settings, id, definition);
  return more;
}

std::vector<Destination> destinations(const Platform& platform) {
  std::vector<Destination> all;
  for (const auto& row : platform.database.run("SELECT * FROM destinations ORDER BY id")) {
    const auto definition = platform.secrets.open(text_in(row, "sealed_definition"));
    all.push_back({number_in(row, "id"), number_in(row, "created_at"),
                   definition ? parse_json(*definition).as_object()
                              : Object{{"name", "Cannot be decrypted"}, {"provider", "rclone"}},
                   store::json_in(row, "last_drill")});
  }
  return all;
}

Destination destination_with(const Platform& platform, std::int64_t id) {
  for (Destination& destination : destinations(platform)) {
    if (destination.id == id) return std::move(destination);
  }
  throw Error(404, fmt::format("There is no destination {}.", id),
              "GET /api/backup-destinations lists them.");
}

void save_destination(const Platform& platform, Destination& destination) {
  if (destination.id == 0) destination.created_at = now();
  platform.database.transaction([&] {
    const std::string sealed = platform.secrets.seal(dump(destination.definition));
    if (destination.id != 0) {
      platform.database.run("UPDATE destinations SET sealed_definition = $2 WHERE id = $1",
                            {destination.id, sealed});
      return;
    }
    destination.id =
        platform.database
            .number("INSERT INTO destinations (created_at, sealed_definition) VALUES ($1, $2) RETURNING id",
                    {destination.created_at, sealed})
            .value();
  });
}

Object remove_destination(const Platform& platform, const Destination& destination) {
  Object answer{{"removed", destination.id}};
  platform.database.transaction([&] {
    answer["forgotten"] = std::ranges::count_if(copies_at(platform, destination.id), &Copy::is_complete);
    platform.database.run("DELETE FROM destinations WHERE id = $1", {destination.id});
    answer["droppedBackups"] = drop_lost_backups(platform);
  });
  return answer;
}

std::vector<Copy> copies_of(const Platform& platform, std::int64_t backup_id) {
  return copies_where(platform, "backup_id = $1", backup_id);
}

std::vector<Copy> copies_at(const Platform& platform, std::int64_t destination_id) {
  return copies_where(platform, "destination_id = $1", destination_id);
}

Copy complete_copy(const Platform& platform, const Backup& backup, const Destination& destination) {
  for (Copy& copy : copies_of(platform, backup.id)) {
    if (copy.destination_id == destination.id && copy.is_complete()) return std::move(copy);
  }
  throw Error(409, fmt::format("{} has no copy of backup {}.", destination.name(), backup.id),
              "The backup's copies say which has.");
}

void save_copy(const Platform& platform, const Copy& copy) {
  platform.database.run(
      "UPDATE copies SET status = $2, snapshot = $3, attempts = $4, next_attempt_at = $5, error = $6, "
      "ended_at = $7, drilled_at = $8 WHERE id = $1",
      {copy.id, copy.status, copy.snapshot, copy.attempts, copy.next_attempt_at, copy.error, copy.ended_at,
       copy.drilled_at});
}

void want_copy(const Platform& platform, const Backup& backup, const Destination& destination) {
  platform.database.run(
      "INSERT INTO copies (backup_id, destination_id, status, created_at, next_attempt_at) VALUES ($1, $2, "
      "'pending', $3, $3) "
      "ON CONFLICT (backup_id, destination_id) DO UPDATE SET status = 'pending', attempts = 0, "
      "next_attempt_at = $3 WHERE copies.status = 'failed'",
      {backup.id, destination.id, now()});
}

void reconsider_copies(const Platform& platform, const Destination& destination) {
  platform.database.run(
      "UPDATE copies SET attempts = 0, next_attempt_at = $2 WHERE destination_id = $1 AND status <> "
      "'complete' AND backup_id IN (SELECT id FROM backups WHERE files_present = 1)",
      {destination.id, destination.is_enabled() ? std::optional(now()) : std::nullopt});
}

bool is_wanted_at(const Platform& platform, const Backup& backup, const Destination& destination) {
  const auto site = platform.records.find(backup.site_id);
  return backup.status == "complete" && backup.files_present && destination.takes(backup.type) &&
         (!site || site->offsite_enabled);
}

void order_copies(const Platform& platform, const Backup& backup) {
  for (const Destination& destination : destinations(platform)) {
    if (!is_wanted_at(platform, backup, destination)) continue;
    want_copy(platform, backup, destination);
    // The job that took a backup of the panel for this destination copies it too.
    const jobs::Order order = at_destination(own_order(), destination, "backup.offsite", "Copy backups to");
    if (const auto taker = platform.jobs.find(backup.job_id); !taker || taker->lane != order.lane) {
      platform.jobs.add_once(order);
    }
  }
}

std::int64_t drop_lost_backups(const Platform& platform) {
  return std::ssize(platform.database.run(
      "DELETE FROM backups WHERE files_present = 0 AND NOT EXISTS (SELECT 1 FROM copies WHERE backup_id = "
      "backups.id AND copies.status = 'complete') RETURNING id"));
}

jobs::Order at_destination(jobs::Order order, const Destination& destination, const char* type,
                           const char* verb) {
  order.type = type;
  order.summary = fmt::format("{} {}", verb, destination.name());
  order.lane = destination.lane();
  order.parameters["destinationIds"] = Array(1, Json(destination.id));
  return order;
}

std::vector<jobs::Job> queue_offsite_work(const Platform& platform, const jobs::Order& order) {
  std::vector<jobs::Job> queued;
  for (const Destination& destination : destinations(platform)) {
    if (destination.is_enabled() &&
        platform.database.number("SELECT 1 FROM copies WHERE destination_id = $1 AND (next_attempt_at <= $2 "
                                 "OR (backup_id IS NULL AND next_attempt_at IS NULL))",
                                 {destination.id, now()})) {
      queued.push_back(
          platform.jobs.add_once(at_destination(order, destination, "backup.offsite", "Copy backups to")));
    }
  }
  return queued;
}

std::int64_t home_of(const Platform& platform, const Backup& backup) {
  const auto site = backup.is_of_panel() ? std::nullopt : platform.records.find(backup.site_slug);
  if (site && site->is_hosted()) return site->server_id;
  return platform.servers.find(backup.server_id) ? backup.server_id : first_server;
}

void fetch_backup(const Platform& platform, jobs::Run& run, Backup& backup, const Destination& destination) {
  const Copy copy = complete_copy(platform, backup, destination);
  run.step(fmt::format("Fetching backup {} from {}.", backup.id, destination.name()));
  const auto earlier = std::exchange(backup.server_id, home_of(platform, backup));
  platform.on(backup).call("offsite.fetch",
                           destination.on_host(platform, backup.on_host({{"snapshot", copy.snapshot}})),
                           {.cancelled = run.cancelled()});
  if (backup.files_present && earlier != backup.server_id) {
    try {
      platform.on(earlier).call("backup.forget",
                                {{"repository", backup.site_id}, {"backups", Array(1, backup.id)}});
    } catch (const Error& error) {
      run.warn("Its files stay on the other server too.", error);
    }
  }
  backup.files_present = true;
  platform.backups.save(backup);
}

}  // namespace platen::hosting
