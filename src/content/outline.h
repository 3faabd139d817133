// Views of a post's content that cost a model few tokens.
#pragma once

#include <string>
#include <string_view>

#include "base/json.h"

namespace platen::content {

/// A flat list in reading order, such as [{"path": "2.0", "block": "heading", "text": "Prices"}].
/// `text` is the start of the block's own text, or else its image or attributes; it may be absent.
Json outline(std::string_view content);

/// The exact bytes of one block. An unknown path is a 404 Error that names the paths which exist there.
std::string block_markup(std::string_view content, std::string_view path);

}  // namespace platen::content
