#include "base/stream.h"

#include <fcntl.h>

#include <memory>
#include <utility>

#include "base/descriptor.h"

namespace platen {

Source source_of(std::string bytes) {
  const auto kept = std::make_shared<const std::string>(std::move(bytes));
  return [kept, pieces = pieces_of(*kept)] { return pieces(); };
}

Source pieces_of(std::string_view bytes) {
  constexpr std::size_t piece_bytes = 65536;
  return [rest = bytes]() mutable {
    std::string piece(rest.substr(0, piece_bytes));
    rest.remove_prefix(piece.size());
    return piece;
  };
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
