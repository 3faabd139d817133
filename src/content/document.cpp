#include "content/document.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"

namespace platen::content {
namespace {

constexpr std::size_t quoted_bytes = 60;

std::string paths_within(std::string_view parent, std::size_t count) {
  const std::string holder = parent.empty() ? "The content" : fmt::format("Block {}", parent);
  if (count == 0) return holder + " holds no blocks.";
  if (count == 1) return fmt::format("{} holds only {}.", holder, child_path(parent, 0));
  return fmt::format("{} holds {} to {}.", holder, child_path(parent, 0), child_path(parent, count - 1));
}

}  // namespace

Document::Document(std::string_view text) : text_(text), blocks_(parse_blocks(text)) {
  for (Block& block : blocks_) {
    if (block.is_freeform()) block.whole = block.inner = block.whole.trimmed(text);
  }
  std::erase_if(blocks_, [](const Block& block) { return block.whole.empty(); });
}

Located Document::locate(std::string_view path) const {
  static const Pattern form(R"(\d{1,9}(\.\d{1,9})*)");
  if (!form.matches(path)) {
    throw Error(400, fmt::format("\"{}\" is not a block path.", shorten(path, quoted_bytes)),
                R"(Use a path from the outline, such as "2" or "2.0.1".)");
  }
  Located located;
  std::string reached;
  for (const std::string& step : split(path, ".")) {
    located = {reached.empty() ? blocks_ : located.block().children, std::stoul(step)};
    if (located.index >= located.siblings.size()) {
      throw Error(404, fmt::format("There is no block at {}.", shorten(path, quoted_bytes)),
                  paths_within(reached, located.siblings.size()) + " Read the outline for the paths.");
    }
    reached = child_path(reached, located.index);
  }
  return located;
}

std::string Document::path_at(std::size_t offset) const {
  const auto holds = [&](const Block& block) {
    return block.whole.begin <= offset && offset < block.whole.end;
  };
  std::string path;
  for (std::span<const Block> level = blocks_;;) {
    const auto found = std::ranges::find_if(level, holds);
    if (found == level.end()) return path;
    path = child_path(path, static_cast<std::size_t>(found - level.begin()));
    level = found->children;
  }
}

std::string child_path(std::string_view parent, std::size_t index) {
  return parent.empty() ? std::to_string(index) : fmt::format("{}.{}", parent, index);
}

}  // namespace platen::content
