#pragma once

#include "jobs/run.h"
#include "panel/call.h"

namespace platen::cli {

/// The job that makes a held call, to either surface, once a person has approved it.
jobs::Type approval_job(const panel::Services& services);

}  // namespace platen::cli
