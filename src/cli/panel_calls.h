// What the commands that start the panel's jobs share.
#pragma once

#include "cli/commands.h"

namespace platen::cli {

/// The person at the command line: Full, unless the arguments say less.
gate::Caller owner(const App& app, const Arguments& arguments);

/// Shows a job's log until it ends, and then puts its last state in `job`. Returns whether it succeeded.
bool follow(App& app, const gate::Caller& caller, Json& job);

}  // namespace platen::cli
