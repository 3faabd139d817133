#include "base/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/pattern.h"

namespace platen {
namespace {

std::set<std::string> stems_in(std::string_view text) {
  static const Pattern idle(".|an|and|for|from|how|in|is|it|its|my|of|on|or|the|to|with");
  static const Pattern stem("(.{3,}?)(?:ing|ed|es|ly|e|s)?");
  std::set<std::string> stems;
  for (const auto& word : split(replace_all(slugify(text), "our", "or"), "-")) {
    if (!idle.matches(word)) stems.insert(stem.groups(word).value_or(Strings{word}).front());
  }
  return stems;
}

}  // namespace

std::vector<std::size_t> closest_texts(std::string_view query, const Strings& texts, std::size_t count) {
  std::vector<std::set<std::string>> stems;
  std::ranges::transform(texts, std::back_inserter(stems), stems_in);
  std::vector<double> scores(texts.size());
  for (const auto& wanted : stems_in(query)) {
    const auto having = std::ranges::count_if(stems, [&](const auto& own) { return own.contains(wanted); });
    for (std::size_t index = 0; index < texts.size(); ++index) {
      if (!stems[index].contains(wanted)) continue;
      scores[index] += std::log1p(static_cast<double>(texts.size()) / static_cast<double>(having));
    }
  }
  std::vector<std::size_t> best(texts.size());
  std::iota(best.begin(), best.end(), 0);
  std::erase_if(best, [&](std::size_t index) { return scores[index] == 0; });
  std::ranges::stable_sort(best, std::greater(), [&](std::size_t index) { return scores[index]; });
  best.resize(std::min(count, best.size()));
  return best;
}

}  // namespace platen
