#include "base/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "base/error.h"

namespace platen {
namespace {

namespace fs = std::filesystem;

std::string last_reason() {
  return std::generic_category().message(errno);
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  const auto unreadable = [&](const std::string& reason) {
    return Error(400, fmt::format("Cannot read {}: {}.", path.string(), reason),
                 "Check that it is a file, and that this user may read it.");
  };
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error) throw unreadable(error.message());
  if (size > max_bytes) {
    throw Error(413, fmt::format("{} has {} bytes, and the limit is {}.", path.string(), size, max_bytes),
                "Use a smaller file.");
  }
  std::string content(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(content.data(), std::ssize(content))) throw unreadable(last_reason());
  return content;
}

void create_private_file(const fs::path& path, std::string_view content) {
  if (fs::exists(path)) return;
  std::string draft = path.string() + ".XXXXXX";
  const int file = mkstemp(draft.data());
  // link() never replaces, so of two processes that race here both end up using the first one's file.
  const bool made = file >= 0 && write(file, content.data(), content.size()) == std::ssize(content) &&
                    fsync(file) == 0 && (link(draft.c_str(), path.c_str()) == 0 || errno == EEXIST);
  const std::string reason = last_reason();
  if (file >= 0) {
    close(file);
    unlink(draft.c_str());
  }
  if (!made) {
    throw Error(500, fmt::format("Cannot write {}: {}.", path.string(), reason),
                "Check the folder's owner and the free space on its disk.");
  }
}

void make_private_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error && (fs::status(path).permissions() & fs::perms::sticky_bit) != fs::perms::none) {
    throw Error(500, fmt::format("{} is shared with other users.", path.string()),
                "Give Platen a folder of its own with --data.");
  }
  if (!error) {
    fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, error);
  }
  if (error) {
    throw Error(500, fmt::format("Cannot use the folder {}: {}.", path.string(), error.message()),
                "Choose a folder that this user owns with --data.");
  }
}

}  // namespace platen
