#pragma once

#include <istream>
#include <ostream>

#include "base/settings.h"
#include "mcp/tools.h"

namespace platen::mcp {

/// Answers one JSON message per line until the input ends, then waits for the calls still running.
/// Tools run on threads of their own, so a slow call delays neither other calls nor its cancellation.
void serve_lines(std::istream& input, std::ostream& output, const Tools& tools, const Settings& settings);

}  // namespace platen::mcp
