#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Writes the configuration of the job's site anew, and gives it the address that its server now asks for.
Json reconcile(const Platform& platform, jobs::Run& run);

}  // namespace platen::hosting
