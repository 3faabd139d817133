#pragma once

#include "gate/gate.h"

namespace platen::gateway {

/// An answer as the result of an MCP tool: in its wrapper, or bare, and cut to fit.
Object tool_result(gate::Answer answer, const gate::Call& call);

}  // namespace platen::gateway
