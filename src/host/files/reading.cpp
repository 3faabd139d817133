// Listing, reading, downloading and searching.
#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "base/pattern.h"
#include "base/process.h"
#include "host/files/worker.h"

namespace platen::host::files {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_entries = 10'000;
constexpr std::size_t max_matches = 1000;
constexpr std::chrono::seconds search_time{45};
constexpr std::size_t longest_match = 300;

std::string folder_at(const Json& given) {
  std::string folder = locate_existing(given, Links::follow);
  if (!fs::is_directory(folder)) {
    throw Error(409, fmt::format("{} is not a folder.", text_of(given)), "Give its folder.");
  }
  return folder;
}

Json list(const Object& arguments, const Streams& /*streams*/) {
  const std::string folder = folder_at(at(arguments, "path"));
  std::vector<std::pair<bool, Path>> found;  // Folders sort first.
  for (const auto& entry : fs::directory_iterator(folder)) {
    std::error_code broken_link;
    if (!is_reserved(entry.path().filename().string())) {
      found.emplace_back(!entry.is_directory(broken_link), entry.path());
    }
  }
  std::ranges::sort(found);
  Array entries;
  for (const auto& [is_file, path] : found) {
    if (entries.size() < max_entries && is_there(path)) entries.emplace_back(describe_entry(path));
  }
  return Object{{"path", checked_path(text_of(at(arguments, "path")))},
                {"writable", access(folder.c_str(), W_OK) == 0},
                {"truncated", found.size() > max_entries},
                {"entries", entries}};
}

/// The entry that {path} leads to.
Json describe(const Object& arguments, const Streams& /*streams*/) {
  return describe_entry(locate_existing(at(arguments, "path"), Links::follow));
}

Json read(const Object& arguments, const Streams& streams) {
  streams.output(read_whole(locate_existing(at(arguments, "path"), Links::follow)));
  return nullptr;
}

/// Sends a file of any size, or a folder as tar.gz.
Json send(const Object& arguments, const Streams& streams) {
  const Path path = locate_existing(at(arguments, "path"), Links::follow);
  if (access(path.c_str(), R_OK) != 0) throw failure_at(path);
  if (fs::is_regular_file(path)) {
    const Source source = file_source(path);
    for (std::string piece; !(piece = source()).empty();) streams.output(piece);
    return nullptr;
  }
  // tar's exit code 1 means that a file changed while it was read, as files of a live site do.
  const int code = run_command(
      {{"tar", "--create", "--gzip", "--owner=0", "--group=0", "--numeric-owner", "--exclude=.platen-*",
        "--directory=./" + path.parent_path().string(), "--", path.filename()}},
      streams);
  if (code > 1) {
    throw Error(403, fmt::format("Not all of {} can be read.", path.string()),
                "Fix its ownership or its modes.");
  }
  return nullptr;
}

/// A long line, cut to the part around what was found.
std::string excerpt(const std::string& line, const Pattern& wanted) {
  if (line.size() <= longest_match) return trim(valid_utf8(line));
  const std::size_t found = line.find(wanted.find(line).value_or(""));
  const std::size_t start = found > longest_match / 3 ? found - longest_match / 3 : 0;
  return (start > 0 ? "…" : "") + shorten(valid_utf8(line.substr(start, longest_match * 2)), longest_match);
}

void search_in(const Path& file, const Pattern& wanted, Array& matches) {
  if (fs::file_size(file) > max_file_bytes || access(file.c_str(), R_OK) != 0) return;
  const std::string content = read_whole(file);
  if (content.find('\0') != std::string::npos) return;
  std::istringstream lines(content);
  std::int64_t number = 0;
  for (std::string line; matches.size() <= max_matches && std::getline(lines, line);) {
    ++number;
    if (line.ends_with('\r')) line.pop_back();
    if (wanted.occurs_in(line)) {
      matches.emplace_back(
          Object{{"path", valid_utf8(file)}, {"line", number}, {"text", excerpt(line, wanted)}});
    }
  }
}

Json search(const Object& arguments, const Streams& /*streams*/) {
  const std::string typed = text_of(at(arguments, "q"));
  const std::string expression = is_true(at(arguments, "regex")) ? typed : Pattern::quoted(typed);
  if (!Pattern(expression).valid()) {
    throw Error(400, "q is not a regular expression that RE2 reads.",
                "Correct it, or leave out regex to search for the text itself.");
  }
  const Pattern wanted(fmt::format("({}{})", is_true(at(arguments, "case")) ? "(?-i)" : "", expression));
  const Strings globs = split(text_of(at(arguments, "include")), ",");
  const auto deadline = std::chrono::steady_clock::now() + search_time;

  Array matches;
  fs::recursive_directory_iterator entry(folder_at(at(arguments, "path")),
                                         fs::directory_options::skip_permission_denied);
  for (; entry != end(entry) && matches.size() <= max_matches && std::chrono::steady_clock::now() < deadline;
       ++entry) {
    const Path path = entry->path().lexically_normal();
    const std::string name = path.filename();
    if (is_reserved(name)) {
      entry.disable_recursion_pending();
      continue;
    }
    const auto fits = [&](const std::string& glob) {
      return fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
    };
    if (!globs.empty() && std::ranges::none_of(globs, fits)) continue;
    if (at(arguments, "mode") == "content") {
      if (fs::is_regular_file(entry->symlink_status())) search_in(path, wanted, matches);
    } else if (wanted.occurs_in(name)) {
      matches.emplace_back(Object{{"path", valid_utf8(path)}, {"type", at(describe_entry(path), "type")}});
    }
  }
  const bool truncated = matches.size() > max_matches;
  matches.resize(std::min(matches.size(), max_matches));
  // A folder gives its entries in no order, and pages of one search must fit together.
  std::ranges::sort(matches, {}, [](const Json& match) {
    return std::pair(text_of(at(match, "path")), integer_of(at(match, "line")));
  });
  return Object{{"mode", at(arguments, "mode")},
                {"path", checked_path(text_of(at(arguments, "path")))},
                {"matches", matches},
                {"truncated", truncated},
                {"timedOut", !truncated && entry != end(entry)}};
}

}  // namespace

void add_read_actions(Actions& actions) {
  actions["list"] = list;
  actions["describe"] = describe;
  actions["read"] = read;
  actions["send"] = send;
  actions["search"] = search;
}

}  // namespace platen::host::files
