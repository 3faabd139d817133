// What kind of machine this is.

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <thread>

#include "base/pattern.h"
#include "base/version.h"
#include "host/actions.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

Json gather(const Machine& machine, const Object& /*arguments*/, const Streams& /*streams*/) {
  static const Pattern system_name(R"re(PRETTY_NAME="([^"]*)")re");
  static const Pattern processor(R"(model name\s*: (.*))");
  utsname names{};
  uname(&names);
  struct sysinfo system{};
  sysinfo(&system);
  const Path data = machine.folder.parent_path();
  const auto disk = fs::space(data);
  const bool has_sites = fs::exists(machine.sites()) && !fs::is_empty(machine.sites());
  return Object{{"hostname", names.nodename},
                {"os", or_null(system_name.find(small_text("/etc/os-release")))},
                {"kernel", names.release},
                {"arch", names.machine},
                {"cpuModel", or_null(processor.find(small_text("/proc/cpuinfo")))},
                {"cpus", std::thread::hardware_concurrency()},
                {"memTotalBytes", system.totalram * system.mem_unit},
                {"diskTotalBytes", disk.capacity},
                {"diskFreeBytes", disk.available},
                {"uptimeSeconds", system.uptime},
                {"platenVersion", version()},
                {"dockerVersion", nullptr},
                {"root", is_root()},
                {"inUse", has_sites || fs::exists(data / "platen.db") || fs::exists(data / "folder.id")}};
}

}  // namespace

void add_fact_actions(Actions& actions) {
  actions["machine.facts"] = gather;
}

}  // namespace platen::host
