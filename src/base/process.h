// Child processes. No shell reads their words, and none outlives this process.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/stream.h"
#include "base/text.h"

namespace platen {

struct Command {
  Strings words;
  /// As NAME=VALUE. Nothing is inherited, and PATH is the system's. Secrets go here or in the input, because
  /// any user can read a process's words.
  Strings environment;
};

/// Work was stopped by its Cancelled.
class Interrupted : public Error {
 public:
  Interrupted() : Error(504, "The work was stopped before it had finished.") {}
};

/// Runs a command to its end and returns its exit code, which is 128 and up for a signal. When cancelled,
/// it ends the command's process group and throws Interrupted.
int run_command(const Command& command, const Streams& streams);

/// A command that is started before its input is known.
class Started {
 public:
  explicit Started(const Command& command);
  ~Started();

  /// Whether it has neither said anything nor ended.
  bool is_silent() const;
  /// As run_command().
  int finish(const Streams& streams);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// The same, for a command that must succeed. Otherwise throws an Error that begins "Cannot `attempt`", and
/// has what the command said under the key "output".
void run_or_throw(const std::string& attempt, const Command& command, Streams streams = {});

/// The output of run_or_throw().
std::string output_of(const std::string& attempt, const Command& command, Streams streams = {});

/// The first program of this name in the system's folders, or an empty path.
std::filesystem::path find_program(const std::string& name);
inline bool is_installed(const std::string& program) {
  return !find_program(program).empty();
}

/// This program's own file, by a name that still leads to it after it is replaced on the disk.
std::filesystem::path own_program();

/// The word as a shell needs it.
std::string shell_quoted(const std::string& word);

}  // namespace platen
