#include "gateway/fit.h"

#include <fmt/format.h>

#include "gateway/long_text.h"
#include "gateway/shrink.h"

namespace platen::gateway {
namespace {

using gate::Answer;

/// Leaves room for the wrapper, the site's name and the note.
constexpr std::size_t budget = max_answer_bytes - 700;
constexpr std::size_t beside_budget = 30'000;
constexpr std::size_t patch_bytes = 10'000;

Json* rows_in(Json& message) {
  if (message.is_array()) return &message;
  for (const char* key : {"results", "data"}) {
    if (at(message, key).is_array()) return &message.at(key);
  }
  return nullptr;
}

void cut_list(Answer& answer, Json& rows, std::size_t room) {
  const std::size_t count = rows.get_array().size();
  shrink(rows, room - std::min(room / 2, size_of(answer.message) - size_of(rows)));
  answer.beside["note"] = fmt::format(
      "Too long: only {0} of these {1} rows are shown, and long text may be cut. For the rest, ask for fewer "
      "_fields, filter, use per_page {0} with page, or read items singly.",
      items_of(rows).size(), count);
}

void shorten_patches(Json& diff) {
  if (!diff.is_array()) return;
  for (Json& line : diff.get_array()) {
    if (at(line, "patch").is_string()) line.at("patch") = shorten(text_of(at(line, "patch")), patch_bytes);
  }
}

}  // namespace

void fit(Answer& answer) {
  if (size_of(answer.message) + size_of(answer.beside) <= budget) return;
  if (Json* diff = answer.beside.if_contains("diff")) shorten_patches(*diff);
  if (at(answer.message, "diff").is_array()) shorten_patches(answer.message.at("diff"));
  answer.beside["note"] =
      "Too long: some of this answer is left out. Ask for less at a time, or for fewer _fields.";
  if (size_of(answer.beside) > beside_budget) {
    const auto lists =
        std::ranges::count_if(answer.beside, [](const auto& key) { return key.value().is_structured(); });
    for (auto& key : answer.beside) shrink(key.value(), beside_budget / static_cast<std::size_t>(lists + 1));
  }
  const std::size_t room = budget - std::min(beside_budget, size_of(answer.beside));
  if (size_of(answer.message) <= room) return;

  if (Json* rows = rows_in(answer.message);
      rows != nullptr && (rows->get_array().size() > 1 || !answer.takes_offset)) {
    cut_list(answer, *rows, room);
  } else {
    cut_text(answer, room);
  }
  shrink(answer.message, room);
}

Answer page_of(const Array& rows, std::int64_t page) {
  Array chosen;
  std::int64_t pages = rows.empty() ? 0 : 1;
  std::size_t used = 0;
  for (const Json& row : rows) {
    const std::size_t size = size_of(row) + 1;
    if (used > 0 && used + size > budget - 300) {
      ++pages;
      used = 0;
    }
    used += size;
    if (pages == page) chosen.push_back(row);
  }
  Answer answer{.message = std::move(chosen),
                .beside = {{"total", rows.size()}, {"page", page}, {"pages", pages}}};
  if (page < pages) {
    answer.beside["note"] = fmt::format("There is more: pass page {}, or narrow the list.", page + 1);
  }
  return answer;
}

}  // namespace platen::gateway
