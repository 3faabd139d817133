// What a site's processes are held to: memory, processes and CPU, by cgroups, and a filter of system calls.
#pragma once

#include <map>

#include "host/machine.h"

namespace platen::host {

/// Where the groups of this installation's sites go.
struct ControlGroups {
  bool unified = false;  ///< cgroup v2, in which one folder serves every controller.
  /// By controller: memory, pids and cpu. One that this user cannot use is missing.
  std::map<std::string, Path> folders;

  /// Beside or below this process's own groups, which `membership` lists as /proc/self/cgroup does.
  static ControlGroups find(const Path& mounts, const std::string& membership, const std::string& name);
  /// The place that was chosen when the services started, or would be now.
  static ControlGroups of(const Machine& machine);

  void remember(const Machine& machine) const;
  /// A script that puts itself in the site's groups, with {memoryMb, pids, cpus}, and then runs its
  /// arguments.
  std::string script(const std::string& slug, const Json& limits) const;
  /// Removes the groups of one site, or for "" of all. Those that still have processes stay.
  void remove(const std::string& slug) const;
};

}  // namespace platen::host
