#pragma once

#include "base/descriptor.h"
#include "host/repository.h"

namespace platen::host {

/// The restic repository at a destination, which rclone reaches. While this lasts, nothing else here uses it.
class Remote {
 public:
  /// That of the {remote} in `arguments`: {id, options, obscured, knownHosts, path, passphrase, bandwidth}.
  /// `options` are rclone's, and `obscured` those that it wants in its own encoding.
  Remote(const Machine& machine, const Object& arguments, Cancelled cancelled);

  /// Runs rclone, with the destination's folder as "DESTINATION". Failures are 502 Errors, like restic's.
  std::string rclone(const std::string& attempt, Strings words, const std::string& input = {}) const;
  /// Runs restic on it, in a sandbox that shows whatever else that needs.
  void restic(const std::string& attempt, const Strings& words, Sandbox sandbox = Sandbox::caretaker(),
              const Sink& output = {}) const;

  void copy_to(const Repository& repository, const std::string& snapshot) const;

  /// Whether the destination has a repository. It fails quickly where restic would keep trying.
  bool exists() const;
  /// Oldest first, each with `id`, `tags`, `time` and `tree`.
  Array snapshots() const;

 private:
  void run(const std::string& attempt, const Strings& words, Sandbox sandbox, Streams streams) const;

  Json remote_;
  Cancelled cancelled_;
  Path home_;
  std::string address_;
  Strings environment_;
  Descriptor lock_;
};

}  // namespace platen::host
