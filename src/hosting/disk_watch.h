#pragma once

#include "hosting/monitoring.h"

namespace platen::hosting {

/// Raises an alert when a server's disk has too little room left for its sites' backups, and when it has
/// enough again.
void watch_disks(const Platform& platform, const std::vector<Site>& sites, const Usage& usage);

}  // namespace platen::hosting
