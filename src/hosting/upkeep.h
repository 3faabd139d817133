#pragma once

// Keeping the sites' services running while a server is.

#include "hosting/platform.h"
#include "jobs/scheduler.h"

namespace platen::hosting {

/// Returns false, having done nothing, if the server has nothing to serve or `platen down` has stopped it.
bool keep_up(const Platform& platform, std::int64_t server_id, const Cancelled& stopping);

/// The tasks that look after the servers, one for each, for a Platen that serves at `gateway`, a HOST:PORT.
/// They bring the sites back when it starts, keep them up, tell whether the server answers, and apply what is
/// pending.
std::function<std::vector<jobs::Task>()> upkeep(const Platform& platform, const std::string& gateway);

}  // namespace platen::hosting
