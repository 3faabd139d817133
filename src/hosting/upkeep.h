// Keeping the sites' services running while a server is.
#pragma once

#include "hosting/platform.h"
#include "jobs/scheduler.h"

namespace platen::hosting {

/// Returns false, having done nothing, if there is no hosted site or `platen down` has stopped them.
bool keep_up(const Platform& platform, const Cancelled& stopping);

/// It brings the sites back when a server starts at `gateway`, a HOST:PORT, and keeps them up from then on.
jobs::Task upkeep(const Platform& platform, const std::string& gateway);

}  // namespace platen::hosting
