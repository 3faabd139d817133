// The block tree of a post's content, as WordPress's parse_blocks sees it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "content/span.h"

namespace platen::content {

/// Deeper nesting is refused, so code that walks a tree may recurse.
inline constexpr std::size_t max_block_depth = 256;

struct Block {
  /// With its namespace, as in "core/paragraph". Empty for freeform HTML, which is at the top level only.
  std::string name;
  /// The text of the attributes, as a view of the content. Few callers need them, so they are read on demand.
  std::string_view json;
  /// Written as one comment that ends in "/-->".
  bool is_void = false;
  /// From the start of the opening comment to the end of the closing one.
  Span whole;
  /// Between the two comments. In a void block it is empty and lies at `whole.end`.
  Span inner;
  std::vector<Block> children;

  bool is_freeform() const { return name.empty(); }
  /// An object, or null if the JSON is invalid.
  Json attributes() const;
  Span opener() const { return {whole.begin, inner.begin}; }
  /// The HTML before, between and after the children: one span more than there are children.
  std::vector<Span> own_html() const;
};

/// Takes linear time, and throws a 422 Error past max_block_depth. Broken markup is read as WordPress
/// reads it: any closer closes the innermost block; a closer with no open block makes the rest freeform;
/// blocks left open run to the end, and are listed at the top level, the innermost first.
std::vector<Block> parse_blocks(std::string_view content);

/// Whether any block opens in the content.
bool has_blocks(std::string_view content);

}  // namespace platen::content
