#pragma once

// An action can outlive the Platen that asked for it, when a machine or a link fails. Each holds a lock on
// its job's number, so that a recovery can end those that are left before it begins.

#include "base/descriptor.h"
#include "host/machine.h"

namespace platen::host {

/// Marks this process as working for the job that `arguments` name as "forJob", until the result is closed.
Descriptor enter_job(const Machine& machine, const Object& arguments);

}  // namespace platen::host
