#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Makes `copy`, which is the site as it is to be on another server, equal to it, and has the old server
/// forward to that. `quiesce` is maintenance, stop or none. After a failure the caller must settle the move.
void copy_and_switch(const Platform& platform, jobs::Run& run, const Site& site, const Site& copy,
                     const std::string& quiesce);

}  // namespace platen::hosting
