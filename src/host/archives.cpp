#include "host/archives.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <clocale>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/process.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t reserve = 1024 * megabyte;
constexpr std::size_t block = 65536;

/// libarchive writes names in the thread's locale.
class Utf8Locale {
 public:
  Utf8Locale() : earlier_(uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr))) {}
  ~Utf8Locale() { freelocale(uselocale(earlier_)); }

 private:
  locale_t earlier_;
};

class Reader {
 public:
  Reader(Formats formats, const std::function<int(archive*)>& open) : only_zip_(formats == Formats::zip) {
    archive_read_support_format_zip_seekable(handle_.get());
    if (formats == Formats::any_or_file) archive_read_support_format_raw(handle_.get());
    if (formats != Formats::zip) {
      archive_read_support_format_tar(handle_.get());
      archive_read_support_filter_all(handle_.get());
    }
    check(open(handle_.get()));
  }

  /// The next entry, whose checked path is then path(); or null.
  archive_entry* next() {
    archive_entry* entry = nullptr;
    const int code = archive_read_next_header(handle_.get(), &entry);
    if (code == ARCHIVE_EOF) return nullptr;
    check(code);
    if (++count_ > max_entries_) {
      throw Error(400, fmt::format("The archive has over {} entries.", max_entries_), "Split it.");
    }
    const char* stored = archive_entry_pathname(entry);
    const std::string name = replace_all(valid_utf8(stored != nullptr ? stored : "/"), "\\", "/");
    path_ = Path(name).lexically_normal();
    const auto is_refused = [](const Path& part) {
      return part == ".." || part.string().starts_with(".platen-");
    };
    if (path_.is_absolute() || std::ranges::any_of(Path(name), is_refused)) {
      throw Error(400, "The archive has an entry that would land outside its folder, or has a reserved name.",
                  "Nothing was unpacked. Use an archive with relative paths.")
          .with("output", Json(shorten(name, 200)));
    }
    return entry;
  }

  const Path& path() const { return path_; }

  std::string read_some() {
    std::string piece(block, '\0');
    const auto size = archive_read_data(handle_.get(), piece.data(), piece.size());
    check(size < 0 ? ARCHIVE_FATAL : ARCHIVE_OK);
    piece.resize(static_cast<std::size_t>(size));
    return piece;
  }

 private:
  void check(int code) const {
    if (code >= ARCHIVE_WARN) return;
    const char* cause = archive_error_string(handle_.get());
    throw Error(400,
                fmt::format("The file is damaged, or is no {}: {}.", only_zip_ ? "zip archive" : "zip or tar",
                            cause != nullptr ? cause : "it cannot be read"),
                "Make it again, without a password.");
  }

  Utf8Locale locale_;
  std::unique_ptr<archive, decltype(&archive_read_free)> handle_{archive_read_new(), &archive_read_free};
  Path path_;
  bool only_zip_;
  std::int64_t max_entries_ = only_zip_ ? 200'000 : 2'000'000;
  std::int64_t count_ = 0;
};

class ZipWriter {
 public:
  explicit ZipWriter(const Path& zip) {
    check(archive_write_set_format_zip(handle_.get()));
    check(archive_write_open_filename(handle_.get(), zip.c_str()));
  }

  /// Returns whether it was a file.
  bool add(const Path& path, const std::string& name) {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))) {
      return false;
    }
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              &archive_entry_free);
    archive_entry_copy_stat(entry.get(), &status);
    archive_entry_set_pathname(entry.get(), name.c_str());
    check(archive_write_header(handle_.get(), entry.get()));
    if (S_ISDIR(status.st_mode)) return false;
    require_reserve(path, status.st_size);
    const Source source = file_source(path);
    for (std::string piece; !(piece = source()).empty();) {
      check(archive_write_data(handle_.get(), piece.data(), piece.size()) < 0 ? ARCHIVE_FATAL : ARCHIVE_OK);
    }
    return true;
  }

  void close() { check(archive_write_close(handle_.get())); }

 private:
  void check(int code) const {
    if (code >= ARCHIVE_WARN) return;
    errno = archive_errno(handle_.get());
    throw system_failure("write the zip");
  }

  Utf8Locale locale_;
  std::unique_ptr<archive, decltype(&archive_write_free)> handle_{archive_write_new(), &archive_write_free};
};

}  // namespace

Unpacked unpack(const Path& archive, const Path& folder, Formats formats, const Cancelled& cancelled) {
  Reader reader(formats,
                [&](auto* handle) { return archive_read_open_filename(handle, archive.c_str(), block); });
  fs::create_directories(folder);
  Unpacked unpacked;
  while (archive_entry* entry = reader.next()) {
    const Path path = folder / reader.path();
    if (archive_entry_filetype(entry) == AE_IFDIR) {
      fs::create_directories(path);
    } else if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
      ++unpacked.skipped;
    } else {
      require_reserve(folder, archive_entry_size(entry));
      fs::create_directories(path.parent_path());
      const Descriptor file(path, O_WRONLY | O_CREAT | O_TRUNC,
                            (archive_entry_perm(entry) & S_IXUSR) != 0 ? 0755 : 0644);
      for (std::string piece; !(piece = reader.read_some()).empty();) {
        if (cancelled && cancelled()) throw Interrupted();
        require_reserve(folder, 0);  // The size that the entry claims may be a lie.
        file.write_all(piece);
      }
      ++unpacked.files;
    }
  }
  return unpacked;
}

std::int64_t pack_zip(const Path& folder, const Strings& names, const Path& zip, const Path& left_out,
                      const Cancelled& cancelled) {
  ZipWriter writer(zip);
  std::int64_t files = 0;
  for (const auto& name : names) {
    if (folder / name != left_out) files += writer.add(folder / name, name) ? 1 : 0;
    if (!fs::is_directory(fs::symlink_status(folder / name))) continue;
    for (const auto& entry : fs::recursive_directory_iterator(folder / name)) {
      if (cancelled && cancelled()) throw Interrupted();
      if (entry.path() != left_out) {
        files += writer.add(entry.path(), entry.path().lexically_relative(folder)) ? 1 : 0;
      }
    }
  }
  writer.close();
  return files;
}

void look_into_zip(std::string_view zip,
                   const std::function<void(const std::string& path, std::string_view start)>& visit) {
  Reader reader(Formats::zip,
                [&](auto* handle) { return archive_read_open_memory(handle, zip.data(), zip.size()); });
  while (archive_entry* entry = reader.next()) {
    if (archive_entry_filetype(entry) == AE_IFREG) visit(reader.path(), reader.read_some());
  }
}

void require_reserve(const Path& folder, std::int64_t bytes) {
  require_space(folder, bytes + reserve, "this, with the 1 GiB that stays free,");
}

}  // namespace platen::host
