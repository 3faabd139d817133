// What a site has installed.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// {core, plugins, themes, tablePrefix} of a hosted site as it is now, without running its plugins.
Object read_inventory(const Platform& platform, const Site& site, const Cancelled& cancelled);

void store_inventory(const Platform& platform, const Site& site, const Object& inventory);

/// Stores a new inventory, with the updates that the site can find. If that fails, it stores why, and throws.
void scan(const Platform& platform, const Site& site, const Cancelled& cancelled);

/// Brings the stored inventory up to date after a job's change. A failure only warns.
void note_inventory(const Platform& platform, jobs::Run& run, const Site& site);

/// The stored inventory, as the API shows it.
Object wordpress_status(const Platform& platform, const Site& site);

}  // namespace platen::hosting
