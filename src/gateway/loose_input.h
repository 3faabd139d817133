#pragma once

#include "gate/gate.h"

namespace platen::gateway {

/// Rewrites what people give and WordPress does not take: a category's or tag's name for its id, and a time
/// without seconds. Throws a 400 Error for a name that is not that of exactly one term.
void tighten(gate::Call& call, const wordpress::Request& request, Object& input);

}  // namespace platen::gateway
