#pragma once

#include <cstdio>
#include <memory>

#include "cli/app.h"

namespace platen::cli {

/// Runs a command's jobs while no server does. That takes a process of its own, because assistants kill
/// their servers and people press Ctrl-C, and no site may be left in the middle of a restore by that.
/// Destroying this waits until those jobs are done.
class JobProcess {
 public:
  explicit JobProcess(const App& app);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> input_;
};

}  // namespace platen::cli
