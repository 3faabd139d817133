#include "gateway/fit.h"

#include <fmt/format.h>

#include "changes/guards.h"

namespace platen::gateway {
namespace {

using gate::Answer;

/// Leaves room for the wrapper, the site's name and the note.
constexpr std::size_t budget = max_answer_bytes - 700;
constexpr std::size_t beside_budget = 30'000;
constexpr std::size_t patch_bytes = 10'000;

std::size_t size_of(const Json& value) {
  return dump(value).size();
}

/// A string within a value, with the object that holds it.
struct Text {
  Json* value = nullptr;
  Object* holder = nullptr;
  std::string key;

  std::size_t size() const { return value == nullptr ? 0 : value->get_string().size(); }
  /// One that has been made a part stays the one, however short that left it.
  std::pair<bool, std::size_t> rank() const { return {key == "part", size()}; }
};

void find_longest(Json& value, Text place, Text& longest) {
  place.value = &value;
  if (value.is_string() && (longest.value == nullptr || place.rank() > longest.rank())) longest = place;
  if (auto* items = value.if_array()) {
    for (Json& item : *items) find_longest(item, {}, longest);
  } else if (auto* members = value.if_object()) {
    for (auto& member : *members) {
      // Where text is there both raw and rendered, the raw is the one that counts.
      if (member.key() == "rendered" && (members->contains("raw") || members->contains("part"))) continue;
      find_longest(member.value(), {.holder = members, .key = member.key()}, longest);
    }
  }
}

/// The text that `offset` counts in: an item's content, or else the longest.
Text main_text(Json& message) {
  Text text;
  if (auto* item = message.if_object(); item != nullptr && item->contains("content")) {
    find_longest(item->at("content"), {.holder = item, .key = "content"}, text);
  }
  if (text.size() == 0) find_longest(message, {}, text);
  return text;
}

/// Puts `part` in the text's place, under a name that says what it is. Returns where it now is.
Json& replace_with_part(const Text& text, std::string_view part) {
  if (text.key == "raw" || text.key == "rendered" || text.key == "part") {
    for (const char* key : {"raw", "rendered"}) text.holder->erase(key);
    return (*text.holder)["part"] = part;
  }
  return text.value->emplace_object()["part"] = part;
}

/// Drops the last elements of a list or object until it takes at most `room`. Keeps at least the first.
bool drop_tail(Json& container, std::size_t room) {
  std::size_t used = 2;
  std::size_t kept = 0;
  const auto fits = [&](std::size_t size) { return (used += size + 1) <= room || kept == 0; };
  if (auto* items = container.if_array()) {
    while (kept < items->size() && fits(size_of((*items)[kept]))) ++kept;
    const bool dropped = kept < items->size();
    items->resize(kept);
    return dropped;
  }
  Object members;
  for (auto& member : container.get_object()) {
    if (!fits(member.key().size() + 3 + size_of(member.value()))) continue;
    members[member.key()] = std::move(member.value());
    ++kept;
  }
  const bool dropped = kept < container.get_object().size();
  container = std::move(members);
  return dropped;
}

/// Shrinks a value of any shape to `room`, largest parts first.
void shrink(Json& value, std::size_t room) {
  constexpr int largest_parts_tried = 6;
  if (size_of(value) <= room) return;
  if (value.is_string()) value = Object{{"part", shorten(value.get_string(), room / 8)}};
  if (!value.is_structured()) return;
  if (value.is_array()) {
    drop_tail(value, room);
    if (value.get_array().size() == 1)
      shrink(value.get_array().front(), room - std::min<std::size_t>(room, 2));
  }
  for (int round = 0; value.is_object() && !value.get_object().empty() && round < largest_parts_tried;
       ++round) {
    const std::size_t size = size_of(value);
    if (size <= room) return;
    auto& largest = *std::ranges::max_element(value.get_object(), {},
                                              [](const auto& member) { return size_of(member.value()); });
    const std::size_t share =
        std::max(room / largest_parts_tried, room - std::min(room, size - size_of(largest.value())));
    if (largest.value().is_string() && size_of(largest.value()) > share) {
      replace_with_part({&largest.value(), &value.get_object(), largest.key()},
                        shorten(largest.value().get_string(), share / 8));
    } else {
      shrink(largest.value(), share);
    }
  }
  if (value.is_object() && size_of(value) > room) drop_tail(value, room);
  if (size_of(value) > room) value = nullptr;
}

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

bool leads_to(const Json& value, const Json* target) {
  return &value == target ||
         std::ranges::any_of(items_of(value), [&](const Json& item) { return leads_to(item, target); }) ||
         std::ranges::any_of(members_of(value),
                             [&](const auto& member) { return leads_to(member.value(), target); });
}

/// Shrinks all of an item but the way to `spared`, so that its other fields cannot crowd a text out.
void shrink_around(Json& item, const Json* spared, std::size_t room) {
  if (!item.is_object()) return;
  const auto is_large = [&](const auto& field) {
    return size_of(field.value()) > room / item.get_object().size();
  };
  const auto large = static_cast<std::size_t>(std::ranges::count_if(item.get_object(), is_large));
  for (auto& field : item.get_object()) {
    if (large > 0 && !leads_to(field.value(), spared)) shrink(field.value(), room / 2 / large);
  }
}

void cut_text(Answer& answer, std::size_t room) {
  Text text = main_text(answer.message);
  if (text.size() < room / 8) return shrink_around(answer.message, text.value, room / 2);
  if (text.key == "raw" && text.holder->erase("rendered") > 0) {
    if (size_of(answer.message) <= room) return;
    text = main_text(answer.message);
  }
  const std::string whole = text_of(*text.value);
  Json& part = replace_with_part(text, "");
  if (size_of(answer.message) > room / 2) shrink_around(answer.message, &part, room / 2);

  const auto start = static_cast<std::size_t>(integer_of(at(answer.beside, "offset")).value_or(0));
  std::size_t characters = 0;
  std::string_view rest = whole;
  for (std::size_t used = size_of(answer.message); !rest.empty();) {
    const std::size_t step = changes::cut_step - (start + characters) % changes::cut_step;
    const auto piece = rest.substr(0, byte_offset(rest, step));
    used += size_of(Json(piece));
    if (used > room) break;
    rest.remove_prefix(piece.size());
    characters += step;
  }
  part = std::string_view(whole).substr(0, whole.size() - rest.size());
  if (rest.empty() || !answer.takes_offset) return;
  answer.beside["next_offset"] = start + characters;
  answer.beside["note"] =
      "Too long: this is one part of the text. Pass next_offset as offset for the next. Never save a part as "
      "the "
      "whole; platen-outline-content and platen-edit-content work on it in place.";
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

void start_at(Answer& answer, std::int64_t offset) {
  answer.takes_offset = true;
  const Text text = main_text(answer.message);
  if (offset <= 0 || text.value == nullptr) return;
  const std::string whole = text_of(*text.value);
  const auto start = static_cast<std::size_t>(offset);
  if (start >= count_characters(whole)) {
    throw Error(400,
                fmt::format("offset {} is past the end of the text, which has {} characters.", offset,
                            count_characters(whole)),
                "Read from the start, without offset.");
  }
  replace_with_part(text, std::string_view(whole).substr(byte_offset(whole, start)));
  answer.beside["offset"] = offset;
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
  if (page < pages)
    answer.beside["note"] = fmt::format("There is more: pass page {}, or narrow the list.", page + 1);
  return answer;
}

}  // namespace platen::gateway
