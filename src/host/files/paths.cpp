#include "host/files/paths.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/text.h"

namespace platen::host::files {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_path_bytes = 2048;

const char* type_of(mode_t mode) {
  return S_ISREG(mode) ? "file" : S_ISDIR(mode) ? "dir" : S_ISLNK(mode) ? "link" : "other";
}

}  // namespace

std::string checked_path(std::string_view given) {
  const auto refusal = [&](const char* fault) {
    return Error(400, fmt::format("The path \"{}\" {}.", shorten(given, 100), fault),
                 "Give one relative to the WordPress folder, such as wp-content/themes.");
  };
  if (given.size() > max_path_bytes) throw refusal("is over 2,048 bytes");
  if (given.find('\0') != std::string_view::npos) throw refusal("holds a null character");
  if (contains(given, "//")) throw refusal("has an empty segment");
  const std::string path = trim(given, "/");
  for (const Path& segment : Path(path)) {
    if (segment == "." || segment == "..") throw refusal("has a . or .. segment");
    if (is_reserved(segment.string())) {
      throw refusal("has a name that begins with .platen-, which is reserved");
    }
  }
  return path;
}

bool is_reserved(std::string_view name) {
  return name.starts_with(".platen-");
}

std::string keep_of(const Object& arguments) {
  return std::string(keep_prefix) + text_of(at(arguments, "keep"));
}

std::string locate(const std::string& path, Links links) {
  const Path whole = Path(site_root) / path;
  const bool whole_way = path.empty() || path == "." || (links == Links::follow && is_there(whole));
  std::error_code error;
  Path real = fs::canonical(whole_way ? whole : whole.parent_path(), error);
  if (error && whole_way && fs::is_symlink(fs::symlink_status(whole))) {
    throw Error(403, fmt::format("{} is a link that leads to nothing in the WordPress folder.", path));
  }
  errno = error ? error.value() : ENOTDIR;
  if (error || (!whole_way && !fs::is_directory(real))) {
    throw failure_at(whole_way ? path : Path(path).parent_path().string());
  }
  if (!whole_way) real /= whole.filename();

  const Path inside = real.lexically_relative(site_root);
  if (*inside.begin() == "..") {
    throw Error(403, fmt::format("{} leads out of the WordPress folder, by a link.", path));
  }
  return inside;
}

std::string locate_existing(const Json& given, Links links) {
  const std::string path = checked_path(text_of(given));
  std::string real = locate(path, links);
  if (!is_there(real)) throw failure_at(path);
  return real;
}

bool is_there(const Path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

Error missing(const std::string& path) {
  return {404, fmt::format("There is no {} among the site's files.", path),
          "List its folder to see what is there."};
}

Error failure_at(const std::string& path) {
  const int cause = errno;
  if (cause == ENOENT) return missing(path);
  if (cause == EACCES || cause == EPERM) {
    return {403, fmt::format("The site's user has no permission for {}.", path),
            "Change its mode, or its folder's, or fix their ownership."};
  }
  const Error error = system_failure("use " + path);
  return {cause == ENAMETOOLONG ? 400 : 409, error.what(), error.hint()};
}

Object describe_entry(const Path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) throw failure_at(path);
  const std::string name = path.filename();
  Object entry{{"name", valid_utf8(name)},
               {"nameOk", valid_utf8(name) == name},
               {"type", type_of(status.st_mode)},
               {"target", nullptr},
               {"targetType", nullptr},
               {"size", status.st_size},
               {"mtimeMs", status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000},
               {"mode", fmt::format("{:03o}", status.st_mode & ACCESSPERMS)},
               {"uid", status.st_uid},
               {"gid", status.st_gid},
               {"readable", access(path.c_str(), R_OK) == 0},
               {"writable", access(path.c_str(), W_OK) == 0}};
  if (S_ISLNK(status.st_mode)) {
    entry["target"] = valid_utf8(fs::read_symlink(path));
    if (stat(path.c_str(), &status) == 0) entry["targetType"] = type_of(status.st_mode);
  }
  return entry;
}

std::string read_whole(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.number(), &status) != 0) throw failure_at(path);
  if (!S_ISREG(status.st_mode)) {
    throw Error(409, fmt::format("{} is not a file.", path), "List it, or download it.");
  }
  std::string content;
  for (std::string piece; content.size() <= max_file_bytes && !(piece = file.read_some()).empty();) {
    content += piece;
  }
  if (content.size() > max_file_bytes) {
    throw Error(409, fmt::format("{} is over 8 MiB.", path), "Download it, and upload it in pieces.");
  }
  return content;
}

}  // namespace platen::host::files
