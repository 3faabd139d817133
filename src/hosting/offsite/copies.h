// The records of destinations, and of the copies of backups that they have or are to have.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

struct Destination {
  std::int64_t id = 0;
  Millis created_at = 0;
  /// {name, provider, config, secrets, enabled, copyTypes, retentionScheduled, retentionMode, bwlimit,
  /// cryptPassword}
  Object definition;
  Json last_drill;

  std::string name() const { return text_of(at(definition, "name")); }
  std::string lane() const { return "destination " + std::to_string(id); }
  bool is_enabled() const { return is_true(at(definition, "enabled")); }
  bool takes(const std::string& type) const {
    return is_enabled() && contains(texts_of(at(definition, "copyTypes")), type);
  }
  bool may_erase() const { return at(definition, "retentionMode") != "external"; }
  /// The arguments of a host action on it, with `more`.
  Object on_host(const Platform& platform, Object more = {}) const;
};

std::vector<Destination> destinations(const Platform& platform);
/// Throws a 404 Error.
Destination destination_with(const Platform& platform, std::int64_t id);
/// With id 0 it is a new one.
void save_destination(const Platform& platform, Destination& destination);
/// Forgets it, and leaves what it holds. Gives {removed, forgotten, droppedBackups}: the last are those that
/// were nowhere else.
Object remove_destination(const Platform& platform, const Destination& destination);

struct Copy {
  std::int64_t id = 0;
  std::int64_t backup_id = 0;
  std::int64_t destination_id = 0;
  std::string status;  ///< pending, uploading, complete or failed.
  std::string snapshot;
  std::int64_t attempts = 0;
  std::optional<Millis> next_attempt_at;  ///< Nothing once it is complete, or has been given up.
  std::string error;
  Millis created_at = 0;
  std::optional<Millis> ended_at;
  std::optional<Millis> drilled_at;

  bool is_complete() const { return status == "complete"; }
  bool is_awaited() const { return next_attempt_at.has_value(); }
};

std::vector<Copy> copies_of(const Platform& platform, std::int64_t backup_id);
/// Newest backup first.
std::vector<Copy> copies_at(const Platform& platform, std::int64_t destination_id);
/// Throws a 409 Error if the destination does not have the backup.
Copy complete_copy(const Platform& platform, const Backup& backup, const Destination& destination);
void save_copy(const Platform& platform, const Copy& copy);
/// Makes a copy due now, unless the destination has it.
void want_copy(const Platform& platform, const Backup& backup, const Destination& destination);
/// After an edit: what has failed may work now, and no backup must wait for a destination that is switched
/// off.
void reconsider_copies(const Platform& platform, const Destination& destination);
/// Whether the destination takes such a backup by itself.
bool is_wanted_at(const Platform& platform, const Backup& backup, const Destination& destination);
/// Does that for each destination that takes a new backup, and queues their jobs.
void order_copies(const Platform& platform, const Backup& backup);
/// Erases the records of the backups that are neither here nor at any destination, and returns how many.
std::int64_t drop_lost_backups(const Platform& platform);

/// The order, as one of this type in the lane of a destination.
jobs::Order at_destination(jobs::Order order, const Destination& destination, const char* type,
                           const char* verb);
/// Queues a job for each enabled destination that has copies to make or to erase.
std::vector<jobs::Job> queue_offsite_work(const Platform& platform, const jobs::Order& order);

/// The server on which a backup can be restored: that of the site with its slug, if there is one.
std::int64_t home_of(const Platform& platform, const Backup& backup);

/// Brings a backup's files there from a destination.
void fetch_backup(const Platform& platform, jobs::Run& run, Backup& backup, const Destination& destination);

}  // namespace platen::hosting
