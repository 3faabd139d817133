// Content whose blocks are addressed by path: "2.0" is the first child of the third block.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "content/blocks.h"

namespace platen::content {

/// A block among its siblings.
struct Located {
  std::span<const Block> siblings;
  std::size_t index = 0;

  const Block& block() const { return siblings[index]; }
};

/// Holds a view of the text, which must outlive it.
class Document {
 public:
  explicit Document(std::string_view text);

  std::string_view text() const { return text_; }
  /// The top level. Freeform HTML is without its outer white space, and is left out if that is all of it.
  const std::vector<Block>& blocks() const { return blocks_; }

  /// Throws a 400 Error for what is not a path, and a 404 Error for a path that leads nowhere.
  Located locate(std::string_view path) const;
  /// The path of the innermost block that holds the byte, or "".
  std::string path_at(std::size_t offset) const;

 private:
  std::string_view text_;
  std::vector<Block> blocks_;
};

std::string child_path(std::string_view parent, std::size_t index);

}  // namespace platen::content
