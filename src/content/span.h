#pragma once

#include <cstddef>
#include <string_view>

namespace platen::content {

/// White space as HTML and block comments know it.
inline constexpr std::string_view white_space = " \t\n\f\r";

/// The bytes of a text from `begin` up to, but not including, `end`.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool empty() const { return begin == end; }
  std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }

  /// The span less the white space at its ends.
  Span trimmed(std::string_view text) const {
    const std::size_t first = in(text).find_first_not_of(white_space);
    if (first == std::string_view::npos) return {end, end};
    return {begin + first, begin + in(text).find_last_not_of(white_space) + 1};
  }
};

}  // namespace platen::content
