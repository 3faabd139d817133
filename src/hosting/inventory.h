// What a site has installed.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// {core, plugins, themes, tablePrefix} of a hosted site as it is now, without running its plugins.
Object read_inventory(const Platform& platform, const Site& site, const Cancelled& cancelled);

void store_inventory(const Platform& platform, const Site& site, const Object& inventory);

/// Stores a new inventory, with the updates that the site can find. If that fails, it stores why, and throws.
void scan(const Platform& platform, const Site& site, const Cancelled& cancelled);

/// Asks the feed about what these sites have, unless it has lately, and counts every site's vulnerable parts
/// anew.
void consult_feed(const Platform& platform, const std::vector<Site>& sites, const Cancelled& cancelled);
/// Brings the stored inventory up to date after a job's change. A failure only warns.
void note_inventory(const Platform& platform, jobs::Run& run, const Site& site);

/// The order for a scan of these sites, or for none of all that are running.
jobs::Order scan_order(jobs::Order order, const std::optional<std::set<std::int64_t>>& site_ids);

}  // namespace platen::hosting
