// Taking backups.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Returns a complete backup, or throws and leaves a failed one.
Backup take_backup(const Platform& platform, jobs::Run& run, const Site& site, const std::string& type,
                   const std::string& note = {});
/// The same of the panel itself: its store, the key to its secrets, its settings and the catalog's zips.
Backup take_panel_backup(const Platform& platform, jobs::Run& run);

/// After a crash: marks the backup that this job was taking as complete or failed, as the repository has it.
std::optional<Backup> settle_backup(const Platform& platform, jobs::Run& run);

/// Whether the site has a backup that makes a checkpoint needless.
bool has_recent_backup(const Platform& platform, const Site& site);

/// Throws a 409 Error with the counts of the orders, users and comments that are newer than the backup.
void refuse_newer_data(const Platform& platform, const Site& site, const Backup& backup,
                       const Cancelled& cancelled);

}  // namespace platen::hosting
