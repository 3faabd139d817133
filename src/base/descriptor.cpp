#include "base/descriptor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

namespace platen {

Error system_failure(const std::string& attempt) {
  const int cause = errno;
  const bool full = cause == ENOSPC || cause == EDQUOT;
  return {full ? 409 : 500, fmt::format("Cannot {}: {}.", attempt, std::generic_category().message(cause)),
          full ? "Free some space on the disk, and try again." : ""};
}

Descriptor::Descriptor(const std::filesystem::path& file, int flags, unsigned mode)
    : number_(open(file.c_str(), flags | O_CLOEXEC, mode)) {
  if (number_ < 0) throw system_failure("open " + file.filename().string());
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string Descriptor::read_some(std::size_t limit) const {
  std::string piece(limit, '\0');
  const auto size = TEMP_FAILURE_RETRY(read(number_, piece.data(), limit));
  if (size < 0) throw system_failure("read");
  piece.resize(static_cast<std::size_t>(size));
  return piece;
}

void Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto size = TEMP_FAILURE_RETRY(write(number_, bytes.data(), bytes.size()));
    if (size < 0) throw system_failure("write");
    bytes.remove_prefix(static_cast<std::size_t>(size));
  }
}

Descriptor lock_file(const std::filesystem::path& file, int how) {
  Descriptor opened(file, O_RDONLY | O_CREAT);
  if (flock(opened.number(), how) == 0) return opened;
  if (errno == EWOULDBLOCK) return Descriptor();
  throw system_failure("lock " + file.filename().string());
}

}  // namespace platen
