#pragma once

#include <memory>

#include "gate/call.h"
#include "mcp/tools.h"

namespace platen::gateway {

/// What the gateway offers a caller: the three tools or, in legacy mode, a tool for each ability.
std::unique_ptr<mcp::Tools> tools_for(const gate::Services& services, gate::Caller caller);

}  // namespace platen::gateway
