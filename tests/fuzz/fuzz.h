#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace platen::fuzz {

/// Each fuzzer defines this. Any exception that leaves it is a finding.
void examine(std::string_view input);

/// Ends the program unless what is promised holds.
void require(bool holds, const char* promise);

/// The result, or nothing if the input was refused with an Error, which is no fault.
template <class Work>
auto unless_refused(Work work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const Error& error) {
    require(error.status() >= 400 && error.status() < 500, "a refusal blames the input");
    return std::nullopt;
  }
}

/// The input's first line, and the rest.
inline std::pair<std::string_view, std::string_view> first_line_of(std::string_view input) {
  const std::size_t end = input.find('\n');
  return {input.substr(0, end), end == std::string_view::npos ? "" : input.substr(end + 1)};
}

}  // namespace platen::fuzz
