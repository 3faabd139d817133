// Where blocks go in and come out, so that the markup stays as the editor would write it.
#pragma once

#include <cstdint>
#include <string>

#include "content/document.h"
#include "content/splices.h"

namespace platen::content {

/// `start` and `end` are inside a block, or inside the content as a whole.
enum class Position : std::uint8_t { before, after, start, end };

/// Puts markup at a position relative to the block, or to the whole content if there is none.
/// Throws a 400 Error if that is inside a block with no room for others.
Splice insertion(const Document& document, const Block* anchor, Position position, std::string markup);

Splice removal(const Document& document, const Located& located);

}  // namespace platen::content
