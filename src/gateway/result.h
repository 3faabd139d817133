#pragma once

#include "gate/gate.h"

namespace platen::gateway {

/// An answer as callers read it: in its wrapper, or bare, and cut to fit.
Object wrap(gate::Answer answer, const gate::Call& call);

/// An answer as the result of an MCP tool.
Object tool_result(gate::Answer answer, const gate::Call& call);

}  // namespace platen::gateway
