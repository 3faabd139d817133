#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Does a job's {ops: [{kind, slug, action}]}, or else the updates that {wanted: {plugins, themes, core,
/// onlyVulnerable}} selects, with {backupFirst, healthCheck}. It also recovers such a job.
Json run_operations(const Platform& platform, jobs::Run& run);

}  // namespace platen::hosting
