// Prints the blocks of a file in the shape of WordPress's parse_blocks, so that the two can be compared.
//
//   block_tree FILE...      one line of JSON for each file
//   block_tree --time FILE  the processor seconds that parsing takes

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <limits>
#include <sstream>

#include "base/text.h"
#include "content/blocks.h"

namespace {

using namespace platen;
using content::Block;

std::string read(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(fmt::format("Cannot read {}.", path));
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

Array describe(const std::vector<Block>& blocks, std::string_view source, bool nested) {
  Array described;
  for (const Block& block : blocks) {
    std::string html;
    Array pieces;
    const auto spans = block.own_html();
    for (const content::Span& span : spans) {
      const std::string_view piece = span.in(source);
      const bool is_last = &span == &spans.back();
      // WordPress skips the pieces that PHP calls empty, "0" among them, but not an inner block's last.
      const bool always_kept = block.is_freeform() || (nested && is_last && !block.is_void);
      if (always_kept || (!piece.empty() && piece != "0")) {
        html += piece;
        pieces.emplace_back(piece);
      }
      if (!is_last) pieces.emplace_back(nullptr);
    }
    described.emplace_back(Object{{"blockName", block.is_freeform() ? Json() : Json(block.name)},
                                  {"attrs", block.attributes()},
                                  {"innerBlocks", describe(block.children, source, true)},
                                  {"innerHTML", html},
                                  {"innerContent", pieces}});
  }
  return described;
}

/// Processor time, because a busy machine interrupts every long run but not the best of the short ones.
double best_seconds(std::string_view source) {
  constexpr int runs = 5;
  auto best = std::numeric_limits<std::clock_t>::max();
  for (int run = 0; run < runs; ++run) {
    const std::clock_t start = std::clock();
    const auto blocks = content::parse_blocks(source);
    best = std::min(best, std::clock() - start);
  }
  return static_cast<double>(best) / CLOCKS_PER_SEC;
}

}  // namespace

int main(int count, char** values) try {
  const Strings arguments(values + 1, values + count);
  if (arguments.empty()) throw std::runtime_error("Usage: block_tree FILE... | block_tree --time FILE");
  if (arguments.size() == 2 && arguments[0] == "--time") {
    fmt::print("{:.6f}\n", best_seconds(read(arguments[1])));
    return 0;
  }
  for (const std::string& path : arguments) {
    const std::string source = read(path);
    fmt::print("{}\n", dump(describe(content::parse_blocks(source), source, false)));
  }
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  std::fputc('\n', stderr);
  return 1;
}
