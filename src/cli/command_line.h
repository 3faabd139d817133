#pragma once

namespace platen::cli {

/// Runs the program. Returns 0 for success, 1 for a failure, and 2 for a wrong command line.
int run(int count, char** words);

}  // namespace platen::cli
