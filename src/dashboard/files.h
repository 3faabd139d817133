#pragma once

#include <span>
#include <string_view>

namespace platen::dashboard {

struct File {
  std::string_view path;
  std::string_view bytes;
  std::string_view gzipped;
};

/// What web/build.js makes of web/. The name of any but /index.html holds a hash of its content.
std::span<const File> files();

}  // namespace platen::dashboard
