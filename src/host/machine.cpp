#include "host/machine.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/pattern.h"
#include "base/process.h"
#include "base/secrets.h"

namespace platen::host {

namespace fs = std::filesystem;

std::string Machine::name() const {
  return "platen-" + hash_of(folder.string()).substr(0, 12);
}

Path Machine::backup_root() const {
  const std::string chosen = small_text(folder / "backup-root");
  return chosen.empty() ? folder / "backups" : Path(chosen);
}

bool Machine::has_backup_root() const {
  return !fs::exists(folder / "backup-root") || fs::exists(backup_root() / backup_marker);
}

Path Machine::backups() const {
  if (has_backup_root()) return backup_root();
  throw Error(409, fmt::format("The folder of the backups, {}, is not there.", backup_root().string()),
              "Mount its disk.");
}

Descriptor Machine::hold_backups() const {
  make_folder(folder);
  return lock_file(folder / "backups.lock", LOCK_SH);
}

SiteFolder::SiteFolder(const Machine& machine, const Object& arguments)
    : slug(text_of(at(arguments, "slug"))),
      user(first_user + static_cast<uid_t>(integer_of(at(arguments, "id")).value_or(0))),
      folder(machine.sites() / slug) {
  static const Pattern name("[a-z0-9][a-z0-9-]*");
  if (!name.matches(slug) || user <= first_user) throw Error(400, "The request to the host names no site.");
}

bool is_root() {
  return geteuid() == 0;
}

void make_folder(const Path& folder, uid_t owner) {
  fs::create_directories(folder);
  if (is_root() && lchown(folder.c_str(), owner, owner) != 0) {
    throw system_failure("change the owner of " + folder.filename().string());
  }
}

bool write_file(const Path& file, std::string_view content, unsigned mode, uid_t owner) {
  if (fs::exists(file) && fs::file_size(file) == content.size() &&
      read_file(file, content.size()) == content) {
    return false;
  }
  fs::create_directories(file.parent_path());
  const Path draft = fmt::format("{}.{}", file.string(), getpid());
  try {
    const Descriptor opened(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, mode);
    opened.write_all(content);
    if ((is_root() && fchown(opened.number(), owner, owner) != 0) || fdatasync(opened.number()) != 0) {
      throw system_failure("write " + file.filename().string());
    }
  } catch (const Error&) {
    fs::remove(draft);
    throw;
  }
  fs::rename(draft, file);
  return true;
}

std::string small_text(const Path& file) {
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  try {
    return opened ? opened.read_some() : "";
  } catch (const Error&) {
    return "";  // A process that has just ended.
  }
}

void remove_tree(const Path& path) {
  const auto status = fs::symlink_status(path);
  if (!fs::exists(status)) return;
  const Command remove{{"rm", "-rf", "--", path}};
  if (run_command(remove, {}) == 0) return;
  if (fs::is_directory(status)) run_command({{"chmod", "-R", "u+rwX", "--", path}}, {});
  run_or_throw("remove " + path.filename().string(), remove);
}

std::int64_t tree_bytes(const Path& folder) {
  std::string output;  // du fails, and still counts, when a file goes while it looks.
  run_command({{"du", "--summarize", "--block-size=1", "--", folder}}, {.output = append_to(output, 32)});
  return parse_integer(output.substr(0, output.find('\t'))).value_or(0);
}

void require_space(const Path& folder, std::int64_t bytes, const std::string& purpose) {
  const auto free = static_cast<std::int64_t>(fs::space(folder).available);
  if (free >= bytes) return;
  constexpr auto unit = static_cast<std::int64_t>(megabyte);
  throw Error(409,
              fmt::format("The disk is too full: {} needs {} MB, and {} MB are free.", purpose,
                          bytes / unit + 1, free / unit),
              "Free some space, such as by deleting old backups, and try again.");
}

}  // namespace platen::host
