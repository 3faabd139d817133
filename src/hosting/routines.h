#pragma once

#include "hosting/platform.h"
#include "jobs/scheduler.h"

namespace platen::hosting {

/// What a server does by itself. `gateway` is the HOST:PORT where it listens, and `tidy` is more
/// housekeeping.
std::vector<jobs::Task> routines(const Platform& platform, const std::string& gateway,
                                 const std::function<void()>& tidy);

}  // namespace platen::hosting
