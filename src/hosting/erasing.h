// Erasing backups, on request and when they are past their time.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// The queued or running job that takes, restores or deletes this backup.
std::optional<jobs::Job> job_using(const Backup& backup, const std::vector<jobs::Job>& active);

/// Erases backups and frees their space. If that is cut short, housekeeping finishes it. Their copies go
/// later.
void erase_backups(const Platform& platform, std::vector<Backup> backups);
/// Frees their space here, and keeps their records and copies.
void erase_local_files(const Platform& platform, std::vector<Backup> backups);

/// Erases those of the site's backups, or for none of anyone's, that are past their time and not in use. One
/// with a copy keeps that, and one that waits for a copy stays.
void prune_backups(const Platform& platform, std::optional<std::int64_t> site_id = std::nullopt);

}  // namespace platen::hosting
