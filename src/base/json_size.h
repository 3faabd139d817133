#pragma once

#include <algorithm>
#include <string_view>

namespace platen {

/// A value takes some fifty bytes of memory and as little as two of text, so a limit on bytes is not enough.
inline constexpr std::string_view most_json_values = "2,000,000 JSON values";

/// Counts commas and opening brackets, those in strings too, so that broken text can hide none.
inline bool has_too_many_values(std::string_view json) {
  return std::ranges::count_if(json, [](char byte) { return byte == ',' || byte == '[' || byte == '{'; }) >
         2'000'000;
}

}  // namespace platen
