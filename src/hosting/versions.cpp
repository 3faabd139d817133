#include "hosting/versions.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace platen::hosting {
namespace {

/// A number is {0, its value}. A word is its rank, below or above that of numbers, and 0.
using Part = std::pair<int, std::int64_t>;

std::vector<Part> parts_of(std::string_view version) {
  constexpr const char* digits = "0123456789";
  const std::vector<std::pair<const char*, int>> ranks{
      {"dev", -4}, {"a", -3}, {"b", -2}, {"rc", -1}, {"p", 1}};
  std::vector<Part> parts;
  for (std::string rest : split(trim(lower(version), "v "), ".-_+ ")) {
    while (!rest.empty()) {
      const bool is_number = rest.find_first_of(digits) == 0;
      const std::string word =
          rest.substr(0, is_number ? rest.find_first_not_of(digits) : rest.find_first_of(digits));
      const auto rank =
          std::ranges::find_if(ranks, [&](const auto& known) { return word.starts_with(known.first); });
      parts.push_back(is_number ? Part(0, parse_integer(word).value_or(INT64_MAX))
                                : Part(rank == ranks.end() ? -5 : rank->second, 0));
      rest.erase(0, word.size());
    }
  }
  return parts;
}

}  // namespace

int compare_versions(std::string_view left, std::string_view right) {
  auto first = parts_of(left);
  auto second = parts_of(right);
  const auto size = std::max(first.size(), second.size());
  first.resize(size);
  second.resize(size);
  return first == second ? 0 : first < second ? -1 : 1;
}

}  // namespace platen::hosting
