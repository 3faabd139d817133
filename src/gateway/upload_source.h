#pragma once

#include "gate/call.h"

namespace platen::gateway {

/// The file that a call's `file`, `url` or `path` gives. Those and `filename` are removed from its input.
wordpress::File take_upload(gate::Call& call, const std::string& ability);

}  // namespace platen::gateway
