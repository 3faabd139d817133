// Plans that make, move, copy, delete, pack and unpack entries.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/process.h"
#include "host/archives.h"
#include "host/files/plan.h"
#include "host/files/worker.h"

namespace platen::host::files {
namespace {

namespace fs = std::filesystem;

/// Something that exists, other than the WordPress folder itself.
std::string entry_at(const Json& given) {
  std::string path = locate_existing(given, Links::keep_last);
  if (path == ".") throw Error(400, "That is the WordPress folder itself.", "Name something in it.");
  return path;
}

void refuse_into_itself(const std::string& from, const std::string& to) {
  if (to == from || to.starts_with(from + "/")) {
    throw Error(400, fmt::format("{} cannot go into itself.", from), "Choose another place.");
  }
}

Json make(const Object& arguments, const Streams& /*streams*/) {
  const std::string path = locate_target(at(arguments, "path"), false);
  Plan plan(arguments);
  const std::string slot = plan.new_slot();
  fs::create_directory(slot);
  plan.exchange(path, slot);
  return plan.finish("make the folder " + path, path);
}

Json move(const Object& arguments, const Streams& /*streams*/) {
  const std::string from = entry_at(at(arguments, "from"));
  const std::string to = locate_target(at(arguments, "to"), is_true(at(arguments, "overwrite")));
  refuse_into_itself(from, to);
  Plan plan(arguments);
  plan.exchange(to, from);
  if (is_there(to)) plan.exchange(from, plan.new_slot());
  return plan.finish(fmt::format("move {} to {}", from, to), to);
}

Json copy(const Object& arguments, const Streams& streams) {
  const std::string from = entry_at(at(arguments, "from"));
  const std::string to = locate_target(at(arguments, "to"), false);
  refuse_into_itself(from, to);
  require_reserve(".", tree_bytes(from));
  Plan plan(arguments);
  const std::string slot = plan.new_slot();
  run_or_throw("copy " + from, {{"cp", "-RP", "--preserve=mode", "--", from, slot}},
               {.cancelled = streams.cancelled});
  plan.exchange(to, slot);
  return plan.finish(fmt::format("copy {} to {}", from, to), to);
}

Json remove(const Object& arguments, const Streams& /*streams*/) {
  std::set<std::string> paths;
  for (const Json& given : items_of(at(arguments, "paths"))) paths.insert(entry_at(given));
  Plan plan(arguments);
  for (const auto& path : paths) {
    const auto holds_it = [&](const std::string& other) { return path.starts_with(other + "/"); };
    if (std::ranges::none_of(paths, holds_it)) plan.exchange(path, plan.new_slot());
  }
  return plan.finish("delete " + shorten(join({paths.begin(), paths.end()}, ", "), 300), {},
                     {{"deleted", paths.size()}});
}

Json change_mode(const Object& arguments, const Streams& /*streams*/) {
  const std::string path = locate_existing(at(arguments, "path"), Links::follow);
  const std::string mode = text_of(at(arguments, "mode"));
  if (path == ".") throw Error(400, "The WordPress folder's own mode is fixed.", "Name something in it.");
  Plan plan(arguments);
  plan.change_mode(path, mode);
  return plan.finish(fmt::format("set the mode of {} to {}", path, mode), path);
}

/// Each is a step of the plan, and takes some 8 KB of memory on its way. A new folder is one.
constexpr std::size_t max_merged_entries = 50'000;

/// Plans for what is at `staged` to be at `path`. Folders that are there already keep their other entries.
void merge(Plan& plan, const Path& staged, const Path& path, bool overwrite) {
  if (fs::is_directory(staged) && fs::is_directory(path)) {
    const Path folder = locate(path, Links::follow);
    for (const auto& entry : fs::directory_iterator(staged)) {
      merge(plan, entry.path(), (folder / entry.path().filename()).lexically_normal(), overwrite);
    }
  } else if (is_there(path) && (!overwrite || fs::is_directory(fs::symlink_status(path)))) {
    throw Error(409, fmt::format("{} exists already, so nothing was unpacked.", path.string()),
                "Unpack into another folder, or pass overwrite: true to replace files.");
  } else if (plan.size() == max_merged_entries) {
    throw Error(400, "Over 50,000 of the zip's entries go into folders that exist, so nothing was unpacked.",
                "Unpack it into a new folder, with to, and move that into place.");
  } else {
    plan.exchange(path, staged);
  }
}

Json extract(const Object& arguments, const Streams& streams) {
  const Path zip = locate_existing(at(arguments, "path"), Links::follow);
  if (!fs::is_regular_file(zip)) {
    throw Error(409, fmt::format("{} is not a file.", zip.string()), "Give a zip's path.");
  }
  const std::string to = locate(
      arguments.contains("to") ? checked_path(text_of(at(arguments, "to"))) : zip.parent_path().string(),
      Links::follow);
  if (is_there(to) && !fs::is_directory(to)) {
    throw Error(409, fmt::format("{} is not a folder.", to), "Choose another.");
  }
  Plan plan(arguments);
  const std::string slot = plan.new_slot();
  const Unpacked unpacked = unpack(zip, slot, Formats::zip, streams.cancelled);
  merge(plan, slot, to, is_true(at(arguments, "overwrite")));
  return plan.finish(fmt::format("unpack {} into {}", zip.string(), to), {},
                     {{"files", unpacked.files}, {"skipped", unpacked.skipped}});
}

Json compress(const Object& arguments, const Streams& streams) {
  const Array& paths = items_of(at(arguments, "paths"));
  const Path folder = Path(entry_at(paths.at(0))).parent_path();
  Strings names;
  for (const Json& given : paths) {
    const Path path = entry_at(given);
    if (path.parent_path() != folder) {
      throw Error(400, "The paths are not all in one folder.", "Pack their common folder instead.");
    }
    names = united(names, {path.filename()});
  }
  const std::string to = locate_target(at(arguments, "to"), is_true(at(arguments, "overwrite")));
  Plan plan(arguments);
  const std::string slot = plan.new_slot();
  const auto files = pack_zip(Path(site_root) / folder, names, slot, Path(site_root) / to, streams.cancelled);
  plan.exchange(to, slot);
  return plan.finish("pack " + to, to, {{"files", files}});
}

}  // namespace

void add_tree_actions(Actions& actions) {
  actions["mkdir"] = make;
  actions["move"] = move;
  actions["copy"] = copy;
  actions["delete"] = remove;
  actions["chmod"] = change_mode;
  actions["extract"] = extract;
  actions["compress"] = compress;
}

}  // namespace platen::host::files
