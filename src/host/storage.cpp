// Where a machine keeps its backups.

#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/files.h"
#include "host/actions.h"
#include "host/checks.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

bool is_inside(const Path& inner, const Path& outer) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

bool is_ours(const fs::directory_entry& entry) {
  return entry.path().filename() != "lost+found";
}

/// Why the backups cannot be put there, or "".
std::string objection_to(const Machine& machine, const Path& path) {
  if (is_inside(path, machine.backup_root()) || is_inside(machine.backup_root(), path)) {
    return "It is, holds or lies in the folder that has the backups now.";
  }
  if (is_inside(path, machine.folder) && path != machine.folder / "backups")
    return "It is in Platen's own folder.";
  // Every site can read some of these, and the others do not last.
  for (const char* system : {"/usr", "/etc", "/proc", "/sys", "/dev", "/run"}) {
    if (is_inside(path, system)) return fmt::format("It is in {}.", system);
  }
  if (!fs::is_directory(fs::exists(path) ? path : path.parent_path()))
    return "Neither it nor the folder above it is a folder.";
  if (access((fs::exists(path) ? path : path.parent_path()).c_str(), W_OK) != 0)
    return "Platen cannot write there.";
  const bool is_earlier_attempt = small_text(machine.folder / "backup-root.next") == path.string();
  if (fs::exists(path) && !is_earlier_attempt && std::ranges::any_of(fs::directory_iterator(path), is_ours)) {
    return "It is not empty.";
  }
  return "";
}

Path path_in(const Object& arguments) {
  const Path path = fs::weakly_canonical(text_of(at(arguments, "path")));
  return path.has_filename() ? path : path.parent_path();
}

/// Gives {path, exists, usedBytes, freeBytes, totalBytes, usable, problem} of the backups' folder, or of
/// {path} as the next one.
Json describe(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const bool is_other = !is_blank(at(arguments, "path")) && path_in(arguments) != machine.backup_root();
  const Path path = is_other ? path_in(arguments) : machine.backup_root();
  Path nearest = path;
  while (!fs::exists(nearest)) nearest = nearest.parent_path();
  const auto space = fs::space(nearest);
  const auto used = tree_bytes(machine.backup_root());
  std::string problem = is_other                    ? objection_to(machine, path)
                        : machine.has_backup_root() ? ""
                                                    : "It is not there.";
  if (is_other && problem.empty() && std::cmp_less(space.available, used))
    problem = "Its disk has too little room.";
  return Object{{"path", path.string()},        {"exists", fs::exists(path)},   {"usedBytes", used},
                {"freeBytes", space.available}, {"totalBytes", space.capacity}, {"usable", problem.empty()},
                {"problem", or_null(problem)}};
}

/// Moves the backups to {path}. The old ones go only once all are there, and it can be run again.
Json relocate(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Path from = machine.backup_root();
  const Path to = path_in(arguments);
  if (to == from) return Json(to.string());
  if (const std::string objection = objection_to(machine, to); !objection.empty())
    throw Error(400, objection);
  require_program("rsync", "rsync");
  write_file(machine.folder / "backup-root.next", to.string());
  make_private_folder(to);
  const auto copy = [&] {
    if (!fs::exists(from)) return;
    run_or_throw("copy the backups",
                 {{"sh", "-c", R"("$@" || [ $? = 24 ])", "sh", "rsync", "--archive", "--delete",
                   "--chmod=Dgo=", "--exclude=/scratch", "--exclude=/lost+found", from / "", to}},
                 {.cancelled = streams.cancelled});
  };
  copy();
  Descriptor alone;
  within(std::chrono::hours(24), [&] {
    if (streams.cancelled()) throw Interrupted();
    return static_cast<bool>(alone = lock_file(machine.folder / "backups.lock", LOCK_EX | LOCK_NB));
  });
  copy();
  write_file(to / Machine::backup_marker, "");
  run_or_throw("write the backups to the disk", {{"sync", "--file-system", to}});
  write_file(machine.folder / "backup-root", to.string());
  run_or_throw("write the new place to the disk", {{"sync", machine.folder}});
  fs::remove(machine.folder / "backup-root.next");
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(from, missing)) {
    if (is_ours(entry)) remove_tree(entry.path());
  }
  return Json(to.string());
}

}  // namespace

void add_storage_actions(Actions& actions) {
  actions["storage.describe"] = describe;
  actions["storage.relocate"] = relocate;
}

}  // namespace platen::host
