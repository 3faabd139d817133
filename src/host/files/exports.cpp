// Finding WordPress and its dump in what other hosts and backup tools export.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/pattern.h"
#include "base/process.h"
#include "host/archives.h"
#include "host/files/worker.h"

namespace platen::host::files {
namespace {

namespace fs = std::filesystem;

const Path unpacked_archive = ".platen-archive";
const Path unpacked_dump = "/tmp/dump";

/// The entries below `folder` that pass, of the least depth that has any. None is deeper than `levels`.
std::vector<Path> nearest(const Path& folder, int levels, const std::function<bool(const Path&)>& passes) {
  std::vector<Path> level{folder};
  for (int depth = 0; depth <= levels; ++depth) {
    std::vector<Path> found;
    std::vector<Path> next;
    for (const Path& path : level) {
      if (passes(path)) found.push_back(path);
      if (!fs::is_directory(path) ||
          contains({"__MACOSX", "plugins", "themes", "wp-includes"}, path.filename().string())) {
        continue;
      }
      for (const auto& entry : fs::directory_iterator(path)) next.push_back(entry.path());
    }
    if (!found.empty()) return found;
    level = std::move(next);
  }
  return {};
}

std::string names_of(const std::vector<Path>& paths, const Path& folder) {
  Strings names;
  for (const Path& path : paths) names.push_back(valid_utf8(path.lexically_relative(folder)));
  std::ranges::sort(names);
  return shorten(join(names, ", "), 300);
}

Path find_wordpress() {
  auto found = nearest(unpacked_archive, 8, [](const Path& path) {
    return fs::is_directory(path) && fs::exists(path / "wp-includes/version.php");
  });
  if (found.empty()) {
    found = nearest(unpacked_archive, 8, [](const Path& path) {
      return fs::is_directory(path) && fs::exists(path / "wp-content/themes");
    });
  }
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    throw Error(400, "The archive holds no WordPress: it has no folder wp-content.",
                "Pack the site's whole folder, as a zip or a tar.");
  }
  throw Error(400, fmt::format("The archive holds several sites: {}.", names_of(found, unpacked_archive)),
              "Pack one of them.");
}

Path only_dump_in(const Path& folder, const char* holder) {
  static const Pattern name(R"(data|[^.].*\.sql(\.(gz|bz2|xz|zst|zip))?)");
  const auto found = nearest(folder, 6, [&](const Path& path) {
    return fs::is_regular_file(path) && name.matches(valid_utf8(path.filename())) &&
           (folder == unpacked_dump || path.filename() != "data");
  });
  if (found.size() == 1) return found.front();
  throw Error(400,
              found.empty() ? fmt::format("{} holds no .sql file.", holder)
                            : fmt::format("{} holds several dumps: {}.", holder, names_of(found, folder)),
              "Give the site's SQL as the dump.");
}

/// MariaDB would load the first half of a dump without a word.
void check_dump(const Path& file) {
  const std::string start = small_text(file);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw Error(400, "The dump is in UTF-16, as PowerShell's > writes it.",
                "Export it again with mysqldump --result-file.");
  }
  std::ifstream stream(file);
  std::string end(std::min<std::size_t>(fs::file_size(file), 4096), '\0');
  stream.seekg(-std::ssize(end), std::ios::end).read(end.data(), std::ssize(end));
  const bool is_mysqldump =
      contains(start.substr(0, 200), "-- MySQL dump") || contains(start.substr(0, 200), "-- MariaDB dump");
  if (is_mysqldump && !contains(end, "-- Dump completed")) {
    throw Error(400, "The dump is cut short: its last line is missing.", "Export or download it again.");
  }
}

/// Leaves it at /tmp/dump.sql.
void take_dump(const Cancelled& cancelled) {
  const Path packed = fs::exists("/opt/dump") ? "/opt/dump" : only_dump_in(unpacked_archive, "The archive");
  if (fs::is_empty(packed)) throw Error(400, "The dump is empty.", "Export it again.");
  unpack(packed, unpacked_dump, Formats::any_or_file, cancelled);
  if (packed.is_relative()) fs::remove(packed);
  fs::rename(only_dump_in(unpacked_dump, "The dump"), "/tmp/dump.sql");
  fs::remove_all(unpacked_dump);
  check_dump("/tmp/dump.sql");
}

/// Moves what `from` has into `to`, in place of what that has.
void move_into(const Path& from, const Path& to) {
  for (const auto& entry : fs::directory_iterator(from)) {
    fs::remove_all(to / entry.path().filename());
    fs::rename(entry.path(), to / entry.path().filename());
  }
}

/// Unpacks /opt/archive as the site's files, and /opt/dump or the archive's own dump to /tmp/dump.sql. Gives
/// {config, hasCore, links, setAside}: what read-config.php finds, how many links were left out, and the
/// files that were renamed.
Json unpack_export(const Object& /*arguments*/, const Streams& streams) {
  const Unpacked unpacked = unpack("/opt/archive", unpacked_archive, Formats::any, streams.cancelled);
  const Path wordpress = find_wordpress();
  take_dump(streams.cancelled);

  Json config;
  // WordPress also looks for it one folder up.
  for (const Path& file : {wordpress.parent_path() / "wp-config.php", wordpress / "wp-config.php"}) {
    if (file.has_parent_path() && fs::exists(file)) {
      config = parse_json(
          output_of("read wp-config.php", {{"/etc/platen/bin/php", "/etc/platen/read-config.php", file}}));
    }
  }
  const bool has_core = fs::exists(wordpress / "wp-includes/version.php");
  move_into(wordpress, ".");
  fs::remove_all(unpacked_archive);

  // These name the earlier host's database, cache servers and folders.
  Strings set_aside;
  for (const std::string name :
       {"wp-config.php", ".user.ini", ".maintenance", "wp-content/advanced-cache.php", "wp-content/db.php",
        "wp-content/object-cache.php"}) {
    if (!fs::exists(name)) continue;
    fs::rename(name, name + ".imported");
    set_aside.push_back(name);
  }
  return Object{{"config", config},
                {"hasCore", has_core},
                {"links", unpacked.skipped},
                {"setAside", array_of(set_aside)}};
}

}  // namespace

void add_export_actions(Actions& actions) {
  actions["export.unpack"] = unpack_export;
}

}  // namespace platen::host::files
