#include "host/limits.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/process.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

const Strings controllers{"memory", "pids", "cpu"};
constexpr int cpu_period = 100'000;

bool may_use(const Path& group) {
  return access(group.c_str(), W_OK) == 0 && access((group / "cgroup.procs").c_str(), W_OK) == 0;
}

/// A group that holds processes can hand no controller down, so this looks above its own.
ControlGroups find_unified(const Path& mount, Path own, const std::string& name) {
  for (;; own = own.parent_path()) {
    const Path group = mount / own;
    const Strings offered = split(small_text(group / "cgroup.subtree_control"), " \n");
    ControlGroups found{.unified = true};
    for (const auto& controller : controllers) {
      if (may_use(group) && contains(offered, controller)) found.folders[controller] = group / name;
    }
    if (found.folders.contains("memory") || own.empty()) return found;
  }
}

}  // namespace

ControlGroups ControlGroups::find(const Path& mounts, const std::string& membership,
                                  const std::string& name) {
  ControlGroups found;
  for (const auto& line : split(membership, "\n")) {
    const auto first = line.find(':');
    const auto second = line.find(':', first + 1);
    const Strings names = split(line.substr(first + 1, second - first - 1), ",");
    const Path own = Path(line.substr(second + 1)).relative_path();
    if (names.empty() && fs::exists(mounts / "cgroup.controllers")) return find_unified(mounts, own, name);
    for (const auto& controller : names) {
      const Path group = mounts / controller / own;
      if (contains(controllers, controller) && may_use(group)) found.folders[controller] = group / name;
    }
  }
  return found;
}

ControlGroups ControlGroups::of(const Machine& machine) {
  const auto stored = try_parse_json(small_text(machine.folder / "cgroups.json"));
  if (!stored) {
    return find("/sys/fs/cgroup", small_text("/proc/self/cgroup"), machine.name());
  }
  ControlGroups groups{.unified = is_true(at(*stored, "unified"))};
  for (const auto& [controller, folder] : members_of(at(*stored, "folders"))) {
    groups.folders[controller] = text_of(folder);
  }
  return groups;
}

void ControlGroups::remember(const Machine& machine) const {
  Object described;
  for (const auto& [controller, folder] : folders) described[controller] = folder.string();
  write_file(machine.folder / "cgroups.json", dump(Object{{"unified", unified}, {"folders", described}}));
}

std::string ControlGroups::script(const std::string& slug, const Json& limits) const {
  const auto bytes = integer_of(at(limits, "memoryMb")).value_or(0) * static_cast<std::int64_t>(megabyte);
  const auto quota = static_cast<std::int64_t>(at(limits, "cpus").to_number<double>() * cpu_period);
  const std::map<std::string, std::pair<std::string, std::string>> settings{
      {"memory", {unified ? "memory.max" : "memory.limit_in_bytes", std::to_string(bytes)}},
      {"pids", {"pids.max", text_of(at(limits, "pids"))}},
      {"cpu", {unified ? "cpu.max" : "cpu.cfs_quota_us", std::to_string(quota)}}};

  // The groups are made on each start, as a reboot removes them. Without them the site still runs.
  std::string text = "#!/bin/sh\n{\n  :\n";
  for (const auto& [controller, folder] : folders) {
    const auto& [file, value] = settings.at(controller);
    text += fmt::format("  group={}\n  [ -d \"$group\" ] || mkdir -p \"$group\"\n",
                        shell_quoted(folder / ("site-" + slug)));
    if (unified) text += fmt::format("  echo +{} >\"$group/../cgroup.subtree_control\"\n", controller);
    text += fmt::format("  echo {} >\"$group/{}\"\n  echo $$ >\"$group/cgroup.procs\"\n", value, file);
  }
  return text + "} 2>/dev/null\nexec \"$@\" 9<\"${0%/*}/system-calls\"\n";
}

void ControlGroups::remove(const std::string& slug) const {
  std::error_code ignored;
  for (const auto& [controller, folder] : folders) {
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.is_directory() && (slug.empty() || entry.path().filename() == "site-" + slug)) {
        rmdir(entry.path().c_str());
      }
    }
    if (slug.empty()) rmdir(folder.c_str());
  }
}

}  // namespace platen::host
