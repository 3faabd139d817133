#pragma once

#include "base/json.h"

namespace platen::gateway {

/// A schema rebuilt from the keywords that every MCP client takes: one `type` for each value, `items` on
/// each array, `properties` on each object, and no alternatives. One schema that a client refuses can cost
/// it all of a server's tools.
Object portable_schema(const Json& schema);

}  // namespace platen::gateway
