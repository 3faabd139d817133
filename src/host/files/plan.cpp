#include "host/files/plan.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ranges>
#include <set>

#include "base/descriptor.h"
#include "base/secrets.h"
#include "host/files/worker.h"

namespace platen::host::files {
namespace {

namespace fs = std::filesystem;

std::string outline_of(const Path& path) {
  const Object entry = describe_entry(path);
  return dump(
      pick(entry, at(entry, "type") == "dir" ? Strings{"type"} : Strings{"size", "mtimeMs", "target"}));
}

std::string mode_of(const std::string& path) {
  return text_of(at(describe_entry(path), "mode"));
}

Error changed_since(const std::string& path) {
  return {409, fmt::format("{} has been changed since.", path),
          "Undo the later change first, or pass force: true to replace it."};
}

/// With `force`, a folder that has gone is made again.
void require_folder_of(const std::string& path, bool force) {
  const Path folder = Path(path).parent_path();
  if (folder.empty()) return;
  if (force && !is_there(folder)) {
    require_folder_of(folder, force);
    fs::create_directory(folder);
  }
  if (fs::is_directory(folder) && locate(path, Links::keep_last) == path) return;
  throw Error(409, fmt::format("The folder {} has been moved or deleted since.", folder.string()),
              "Undo that change first, or pass force: true to make the folder again.");
}

/// PHP tells by the second of its last change whether a file is the one that it has compiled.
void tell_apart(const std::string& path, const std::string& newcomer) {
  const auto second = [](const std::string& file) {
    return std::chrono::floor<std::chrono::seconds>(fs::last_write_time(file));
  };
  if (path.ends_with(".php") && fs::is_regular_file(path) && fs::is_regular_file(newcomer) &&
      second(path) == second(newcomer)) {
    utimensat(AT_FDCWD, newcomer.c_str(), nullptr, 0);
  }
}

void exchange_now(const std::string& path, const std::string& other) {
  const bool both = is_there(path) && is_there(other);
  const bool leaves = is_there(path);
  if (renameat2(AT_FDCWD, (leaves ? path : other).c_str(), AT_FDCWD, (leaves ? other : path).c_str(),
                both ? RENAME_EXCHANGE : RENAME_NOREPLACE) != 0) {
    throw failure_at(path);
  }
}

/// Does a plan's {steps}, all or none, and gives the entry of its {entry}.
Json apply(const Object& arguments, const Streams& /*streams*/) {
  std::vector<std::pair<std::string, std::string>> done;
  try {
    for (const Json& step : items_of(at(arguments, "steps"))) {
      const std::string path = text_of(at(step, "path"));
      const std::string other = text_of(at(step, "other"));
      const std::string before = text_of(at(step, "before"));
      if (other.empty()) {
        fs::permissions(path, static_cast<fs::perms>(std::stoi(text_of(at(step, "after")), nullptr, 8)));
        continue;
      }
      // What is taken away is kept, so it may have changed. What is replaced may not.
      if (!is_blank(at(step, "after")) && !before.starts_with("dir") && fingerprint(path) != before) {
        throw Error(412, fmt::format("{} was changed at the same moment.", path));
      }
      tell_apart(path, other);
      exchange_now(path, other);
      done.emplace_back(path, other);
    }
  } catch (const Error&) {
    for (const auto& [path, other] : std::views::reverse(done)) exchange_now(path, other);
    throw;
  }
  const std::string entry = text_of(at(arguments, "entry"));
  return entry.empty() ? Json() : describe_entry(entry);
}

/// Plans to take back {steps}.
Json undo(const Object& arguments, const Streams& /*streams*/) {
  Plan plan(arguments);
  plan.reverse(items_of(at(arguments, "steps")), is_true(at(arguments, "force")));
  return plan.finish(text_of(at(arguments, "what")));
}

}  // namespace

std::string fingerprint(const std::string& path) {
  const auto status = fs::symlink_status(path);
  if (!fs::exists(status)) return "";
  if (fs::is_regular_file(status) && fs::file_size(path) <= max_file_bytes &&
      access(path.c_str(), R_OK) == 0) {
    return "file " + sha256_of(read_whole(path));
  }
  if (!fs::is_directory(status)) return "entry " + outline_of(path);
  std::set<std::string> outlines;
  for (const auto& entry :
       fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
    if (is_there(entry.path())) {
      outlines.insert(entry.path().string().substr(path.size()) + outline_of(entry.path()));
    }
  }
  return "dir " + hash_of(fmt::format("{}", fmt::join(outlines, "\n")));
}

Plan::Plan(const Object& arguments) : keep_(keep_of(arguments)) {
  if (mkdir(keep_.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw failure_at("the WordPress folder");
}

std::string Plan::new_slot() {
  return fmt::format("{}/{}", keep_, random_uuid());
}

void Plan::exchange(const std::string& path, const std::string& other) {
  for (const auto& place : {path, other}) {
    const Path folder = Path(".") / Path(place).parent_path();
    if (access(folder.c_str(), W_OK) != 0) throw failure_at(folder.lexically_normal());
  }
  steps_.emplace_back(
      Object{{"path", path}, {"other", other}, {"before", planned(path)}, {"after", planned(other)}});
  std::swap(planned_[path], planned_[other]);
}

void Plan::change_mode(const std::string& path, const std::string& mode) {
  steps_.emplace_back(Object{{"path", path}, {"before", mode_of(path)}, {"after", mode}});
}

void Plan::reverse(const Array& steps, bool force) {
  for (const Json& step : std::views::reverse(steps)) {
    const std::string path = text_of(at(step, "path"));
    const std::string other = text_of(at(step, "other"));
    const std::string before = text_of(at(step, "before"));
    const std::string after = text_of(at(step, "after"));
    for (const auto& place : {path, other}) require_folder_of(place, force);
    if (other.empty()) {
      if (!is_there(path) || (!force && mode_of(path) != after && mode_of(path) != before)) {
        throw changed_since(path);
      }
      if (mode_of(path) != before) change_mode(path, before);
      continue;
    }
    // A folder in the keep may have been written to between its fingerprint and its move.
    const bool is_kept = is_reserved(other);
    if (planned(path) == before && (is_kept || planned(other) == after)) continue;
    if (!is_kept && before.empty() && !planned(other).empty()) {
      if (!force) throw changed_since(other);
      exchange(other, new_slot());
    }
    if (planned(other) != before &&
        !(is_kept && before.starts_with("dir") && planned(other).starts_with("dir"))) {
      if (!is_kept) {
        throw Error(409, fmt::format("{} has been used for something else since.", other),
                    "Move that away first.");
      }
      throw Error(409, fmt::format("The earlier state of {} is no longer kept.", path),
                  "Restore a backup to get it back.");
    }
    if (planned(path) != after && (!force || (planned(path).empty() && before.empty()))) {
      throw changed_since(path);
    }
    exchange(path, other);
  }
}

Object Plan::finish(const std::string& what, const std::string& entry, const Object& answer) const {
  return {{"steps", steps_}, {"what", what}, {"entry", entry}, {"answer", answer}};
}

const std::string& Plan::planned(const std::string& path) {
  if (!planned_.contains(path)) planned_[path] = fingerprint(path);
  return planned_[path];
}

std::string locate_target(const Json& given, bool overwrite) {
  std::string path = locate(checked_path(text_of(given)), Links::keep_last);
  if (fs::is_directory(fs::symlink_status(path))) {
    throw Error(409, fmt::format("There is already a folder at {}.", text_of(given)),
                "Give the whole new path, with a name that is free.");
  }
  if (is_there(path) && !overwrite) {
    throw Error(409, fmt::format("{} exists already.", text_of(given)), "Choose a name that is free.");
  }
  return path;
}

void add_step_actions(Actions& actions) {
  actions["apply"] = apply;
  actions["undo"] = undo;
}

}  // namespace platen::host::files
