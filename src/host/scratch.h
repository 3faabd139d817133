#pragma once

#include "base/descriptor.h"
#include "host/machine.h"

namespace platen::host {

/// A folder for work in progress, on the backups' disk. It is removed when this is destroyed, or by a later
/// sweep if this process is killed.
class Scratch {
 public:
  explicit Scratch(const Machine& machine);
  ~Scratch();

  const Path& path() const { return path_; }

  static void sweep(const Machine& machine);

 private:
  Descriptor root_lock_;
  Path path_;
  Descriptor lock_;
};

}  // namespace platen::host
