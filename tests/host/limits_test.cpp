// A folder stands in for /sys/fs/cgroup, as a machine has only one version of it.
#include "host/limits.h"

#include "base/files.h"
#include "base/process.h"
#include "support/helpers.h"

namespace platen::host {
namespace {

class LimitsTest : public testing::Test {
 protected:
  void add_group(const std::string& path, const std::string& handed_down) const {
    write_file(mounts / path / "cgroup.procs", "");
    write_file(mounts / path / "cgroup.subtree_control", handed_down);
  }

  TemporaryFolder folder;
  Path mounts = folder / "cgroup";
};

TEST_F(LimitsTest, Version2UsesTheNearestGroupThatHandsControllersDown) {
  write_file(mounts / "cgroup.controllers", "cpu memory pids\n");
  add_group("user.slice", "memory pids\n");
  add_group("user.slice/app.scope", "");
  const auto groups = ControlGroups::find(mounts, "0::/user.slice/app.scope\n", "platen");
  const Path place = mounts / "user.slice/platen";
  EXPECT_EQ(groups.folders, (std::map<std::string, Path>{{"memory", place}, {"pids", place}}));

  write_file(folder / "system-calls", "");
  write_file(folder / "limits", groups.script("shop", object(R"({"memoryMb": 128, "pids": 32, "cpus": 1})")),
             0755);
  const std::string process = output_of("run", {{folder / "limits", "sh", "-c", "echo $$"}});
  EXPECT_EQ(read_file(place / "site-shop/memory.max", 100), "134217728\n");
  EXPECT_EQ(read_file(place / "site-shop/pids.max", 100), "32\n");
  EXPECT_EQ(read_file(place / "site-shop/cgroup.procs", 100), process);
}

TEST_F(LimitsTest, Version1UsesEachControllerThatIsMounted) {
  add_group("memory/box", "");
  const auto groups = ControlGroups::find(mounts, "3:pids:/box\n2:memory:/box\n0::/\n", "platen");
  EXPECT_EQ(groups.folders, (std::map<std::string, Path>{{"memory", mounts / "memory/box/platen"}}));
}

}  // namespace
}  // namespace platen::host
