#include "base/stream.h"

#include <fcntl.h>

#include <memory>
#include <utility>

#include "base/descriptor.h"

namespace platen {

Source source_of(std::string bytes) {
  return [rest = std::move(bytes)]() mutable { return std::exchange(rest, {}); };
}

Source file_source(const std::filesystem::path& file) {
  return [opened = std::make_shared<Descriptor>(file, O_RDONLY)] { return opened->read_some(); };
}

Sink append_to(std::string& text, std::size_t limit) {
  return [&text, limit](std::string_view piece) {
    text += piece.substr(0, limit - std::min(limit, text.size()));
  };
}

}  // namespace platen
