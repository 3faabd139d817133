#include "gateway/long_text.h"

#include <fmt/format.h>

#include "changes/guards.h"
#include "gateway/shrink.h"

namespace platen::gateway {
namespace {

using gate::Answer;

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

}  // namespace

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
      "the whole; platen-outline-content and platen-edit-content work on it in place.";
}

}  // namespace platen::gateway
