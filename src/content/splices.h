// Replacements of byte ranges, which every kind of edit comes down to.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "content/span.h"

namespace platen::content {

struct Splice {
  /// What becomes of the blank line that keeps blocks apart. Insertions at one offset are made in this order.
  enum class Gap : std::uint8_t { add_before, add_between, add_after, keep, drop_before, drop_after };

  Span span;
  std::string text;
  Gap gap = Gap::keep;
  /// The index of the edit that it comes from.
  std::size_t edit = 0;
};

/// Spans refer to the content as it is given. Throws a 400 Error if two of them overlap.
std::string apply_splices(std::string_view content, std::vector<Splice> splices);

}  // namespace platen::content
