// What the machine and its sites use, from /proc.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "host/actions.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

/// A line such as "MemTotal: 4 kB".
std::int64_t bytes_in(const std::string& text, const std::string& name) {
  const auto start = text.find(name + ":");
  return start == std::string::npos
             ? 0
             : parse_integer(split(text.substr(start, 60), " \n").at(1)).value_or(0) * 1024;
}

struct Process {
  Path folder;
  std::int64_t id = 0;
  std::int64_t ticks = 0;  ///< Its own, and those of its children that have ended.
};

/// By parent.
std::multimap<std::int64_t, Process> processes() {
  std::multimap<std::int64_t, Process> all;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto id = parse_integer(entry.path().filename().string());
    const std::string stat = id ? small_text(entry.path() / "stat") : "";
    const Strings fields = split(stat.substr(stat.rfind(')') + 1), " ");
    if (fields.size() < 15) continue;
    Process process{entry.path(), *id};
    for (const int field : {11, 12, 13, 14}) process.ticks += parse_integer(fields[field]).value_or(0);
    all.emplace(parse_integer(fields[1]).value_or(0), process);
  }
  return all;
}

/// Gives {server, sites}: for each of {slugs} whose PHP runs, {cpuMs, memBytes}, the former since it started.
Json sample(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const auto all = processes();
  Object sites;
  for (const auto& slug : texts_of(at(arguments, "slugs"))) {
    const auto first = Service(machine, "php-" + slug).process_id();
    if (!first) continue;
    std::int64_t ticks = 0;
    std::int64_t bytes = 0;
    for (std::vector parents{*first}; !parents.empty();) {
      const auto [begin, end] = all.equal_range(parents.back());
      parents.pop_back();
      for (const auto& [parent, process] : std::ranges::subrange(begin, end)) {
        ticks += process.ticks;
        bytes += bytes_in(small_text(process.folder / "smaps_rollup"), "Pss");
        parents.push_back(process.id);
      }
    }
    sites[slug] = Object{{"cpuMs", ticks * 1000 / sysconf(_SC_CLK_TCK)}, {"memBytes", bytes}};
  }

  std::array<double, 3> load{};
  getloadavg(load.data(), load.size());
  const std::string memory = small_text("/proc/meminfo");
  const auto disk = fs::space(machine.folder.parent_path());
  const auto rounded = [](double value) { return std::round(value * 100) / 100; };
  const Object server{{"load1", rounded(load[0])},
                      {"load5", rounded(load[1])},
                      {"load15", rounded(load[2])},
                      {"memTotal", bytes_in(memory, "MemTotal")},
                      {"memUsed", bytes_in(memory, "MemTotal") - bytes_in(memory, "MemAvailable")},
                      {"diskTotal", disk.capacity},
                      {"diskUsed", disk.capacity - disk.available}};
  return Object{{"server", server}, {"sites", sites}};
}

}  // namespace

void add_sample_actions(Actions& actions) {
  actions["machine.sample"] = sample;
}

}  // namespace platen::host
