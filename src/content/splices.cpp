#include "content/splices.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"

namespace platen::content {
namespace {

using enum Splice::Gap;
constexpr std::string_view blank_line = "\n\n";

Error overlap(std::size_t one, std::size_t other) {
  if (one == other) {
    return Error(400, fmt::format("edits[{}]: A block cannot be moved into itself.", one),
                 "Choose a place outside it.");
  }
  return Error(400,
               fmt::format("edits[{}] and edits[{}] change the same part of the content.",
                           std::min(one, other), std::max(one, other)),
               "Make them one edit, or send the second in a later call.");
}

}  // namespace

std::string apply_splices(std::string_view content, std::vector<Splice> splices) {
  std::ranges::sort(splices, {}, [](const Splice& splice) {
    return std::tuple(splice.span.begin, splice.span.end, splice.gap, splice.edit);
  });
  std::string result;
  const Splice* last = nullptr;
  const auto copy_up_to = [&](std::size_t end) {
    std::string_view kept = Span{last != nullptr ? last->span.end : 0, end}.in(content);
    if (last != nullptr && last->gap == drop_after) {
      kept.remove_prefix(std::min(kept.find_first_not_of(white_space), kept.size()));
    }
    result += kept;
  };
  for (const Splice& splice : splices) {
    if (last != nullptr && splice.span.begin < last->span.end) throw overlap(last->edit, splice.edit);
    copy_up_to(splice.span.begin);
    const bool follows_insertion = last != nullptr && last->span.begin == splice.span.begin;
    if (splice.gap == drop_before) result.erase(result.find_last_not_of(white_space) + 1);
    if (splice.gap == add_before || (splice.gap == add_between && follows_insertion)) result += blank_line;
    result += splice.text;
    if (splice.gap == add_after) result += blank_line;
    last = &splice;
  }
  copy_up_to(content.size());
  return result;
}

}  // namespace platen::content
