#pragma once

#include "base/json.h"
#include "host/sandbox.h"

namespace platen::host {

/// Runs an action of the worker of files/ in a site's sandbox.
Json call_worker(Sandbox sandbox, const std::string& action, const Object& arguments, const Streams& streams);

}  // namespace platen::host
