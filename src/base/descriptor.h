#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace platen {

/// The Error for a system call that has just failed. `attempt` follows "Cannot", as in "write a.txt".
Error system_failure(const std::string& attempt);

/// An open file, closed when this is destroyed. Its failures are Errors.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  /// With the flags of open(). No child process inherits it.
  Descriptor(const std::filesystem::path& file, int flags, unsigned mode = 0600);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  /// Up to `limit` bytes, and "" at the end.
  std::string read_some(std::size_t limit = 65536) const;
  void write_all(std::string_view bytes) const;

 private:
  int number_;
};

/// Locks a file, which is made if it is missing, until the result is closed or this process ends. `how` is
/// as for flock(); with LOCK_NB the result is closed if another holds the lock.
Descriptor lock_file(const std::filesystem::path& file, int how);

}  // namespace platen
