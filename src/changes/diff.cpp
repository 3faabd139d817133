#include "changes/diff.h"

#include <dtl/dtl.hpp>
#include <fmt/format.h>

#include "base/text.h"

namespace platen::changes {
namespace {

using Lines = std::vector<std::string_view>;

constexpr std::size_t long_text = 200;
constexpr std::size_t long_line = 400;
constexpr std::size_t context_lines = 2;
/// Comparing takes quadratic time at worst, so a longer changed stretch is shown as replaced whole.
constexpr std::size_t most_lines_compared = 10'000;

void break_up(std::string_view line, Lines& lines) {
  const bool is_long = line.size() > long_line;
  while (is_long && !line.empty()) {
    auto end = line.substr(0, long_line).find_first_of(">.");
    if (end == std::string_view::npos) end = line.find(' ', long_line);
    if (end >= line.size() - 1) break;
    lines.push_back(line.substr(0, end + 1));
    line.remove_prefix(end + 1);
  }
  lines.push_back(line);
}

Lines lines_of(std::string_view text) {
  Lines lines;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const auto end = std::min(text.find('\n', start), text.size());
    break_up(text.substr(start, end - start), lines);
    start = end + 1;
  }
  return lines;
}

struct Line {
  char sign;
  std::string_view text;
};

std::vector<Line> edit_script(const Lines& before, const Lines& after) {
  const auto [old_start, new_start] = std::ranges::mismatch(before, after);
  const auto [old_end, new_end] = std::mismatch(before.rbegin(), std::reverse_iterator(old_start),
                                                after.rbegin(), std::reverse_iterator(new_start));
  const Lines removed(old_start, old_end.base());
  const Lines added(new_start, new_end.base());

  std::vector<Line> script;
  const auto append = [&](char sign, auto first, auto last) {
    std::for_each(first, last, [&](std::string_view text) { script.push_back({sign, text}); });
  };
  append(' ', before.begin(), old_start);
  if (removed.size() + added.size() > most_lines_compared) {
    append('-', removed.begin(), removed.end());
    append('+', added.begin(), added.end());
  } else {
    dtl::Diff<std::string_view, Lines> diff(removed, added);
    diff.compose();
    for (const auto& [text, edit] : diff.getSes().getSequence()) {
      script.push_back({edit.type == dtl::SES_COMMON ? ' ' : edit.type == dtl::SES_ADD ? '+' : '-', text});
    }
  }
  append(' ', old_end.base(), before.end());
  // Within each changed stretch, what goes comes before what takes its place.
  for (auto line = script.begin(); line != script.end();) {
    const auto end = std::ranges::find(line, script.end(), ' ', &Line::sign);
    std::stable_partition(line, end, [](const Line& one) { return one.sign == '-'; });
    line = end == script.end() ? end : end + 1;
  }
  return script;
}

void compare(const std::string& path, const Json& from, const Json& to, Array& diff) {
  if (from == to || (is_blank(from) && is_blank(to))) return;
  const auto both = [&](auto is_kind) {
    return (is_kind(from) || is_blank(from)) && (is_kind(to) || is_blank(to));
  };
  if (both(std::mem_fn(&Json::is_object))) {
    for (const auto& key : united(keys_of(members_of(from)), keys_of(members_of(to)))) {
      compare(fmt::format("{}.{}", path, key), at(from, key), at(to, key), diff);
    }
  } else if (both(std::mem_fn(&Json::is_string)) &&
             std::max(text_of(from).size(), text_of(to).size()) > long_text) {
    diff.emplace_back(Object{{"path", path}, {"patch", patch_of(text_of(from), text_of(to))}});
  } else {
    diff.emplace_back(Object{{"path", path}, {"from", from}, {"to", to}});
  }
}

}  // namespace

Array diff_of(const Object& before, const Object& after, const std::string& path_prefix) {
  Array diff;
  for (const auto& key : united(keys_of(after), keys_of(before))) {
    compare(path_prefix + key, at(before, key), at(after, key), diff);
  }
  return diff;
}

std::string patch_of(std::string_view before, std::string_view after) {
  const auto script = edit_script(lines_of(before), lines_of(after));
  const auto near_change = [&](std::size_t index) {
    const auto first = script.begin() + static_cast<std::ptrdiff_t>(index - std::min(index, context_lines));
    const auto last =
        script.begin() + static_cast<std::ptrdiff_t>(std::min(index + context_lines + 1, script.size()));
    return std::any_of(first, last, [](const Line& line) { return line.sign != ' '; });
  };
  std::string patch;
  std::size_t old_line = 0;
  std::size_t new_line = 0;
  for (std::size_t index = 0; index < script.size(); ++index, ++old_line, ++new_line) {
    const auto old_start = old_line;
    const auto new_start = new_line;
    std::string hunk;
    for (; index < script.size() && near_change(index); ++index) {
      hunk += fmt::format("{}{}\n", script[index].sign, script[index].text);
      old_line += script[index].sign != '+' ? 1 : 0;
      new_line += script[index].sign != '-' ? 1 : 0;
    }
    const auto range = [](std::size_t start, std::size_t end) {
      return fmt::format("{},{}", end > start ? start + 1 : start, end - start);
    };
    if (!hunk.empty()) {
      patch += fmt::format("@@ -{} +{} @@\n{}", range(old_start, old_line), range(new_start, new_line), hunk);
    }
  }
  return patch;
}

}  // namespace platen::changes
