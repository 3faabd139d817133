#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"

namespace platen {

inline Object object(std::string_view text) {
  return parse_json(text).as_object();
}

/// The status and text of the Error that `work` throws, such as "400 The cause. The next step.", or "".
template <class Work>
std::string error_from(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return std::to_string(error.status()) + " " + error.sentences();
  }
  return "";
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "platen-test-XXXXXX";
    path_ = mkdtemp(name.data());
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  std::filesystem::path operator/(const char* name) const { return path_ / name; }

  std::filesystem::path write(const char* name, std::string_view content) const {
    std::ofstream(path_ / name, std::ios::binary) << content;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace platen
