#pragma once

#include "base/json.h"

namespace platen::host {

/// Caddy's whole configuration, from {listen, gateway, sites: [{slug, domains}]}. `listen` and `gateway` are
/// HOST:PORT, and the latter may be empty.
Object caddy_config(const Object& wanted);

}  // namespace platen::host
