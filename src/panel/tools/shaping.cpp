#include "panel/tools/shaping.h"

#include <fmt/format.h>

#include <algorithm>

namespace platen::panel {
namespace {

constexpr std::size_t clipped_length = 2000;
/// Room for one entry of "truncated", beside its field's name.
constexpr std::size_t note_length = 100;
constexpr std::size_t short_scalar = 200;
constexpr std::size_t most_scalars = 40;

Json project(const Json& value, const Strings& names) {
  if (value.is_array()) {
    Array items;
    for (const Json& item : value.get_array()) {
      items.push_back(item.is_object() ? project(item, names) : item);
    }
    return items;
  }
  Object kept;
  for (const auto& [key, member] : members_of(value)) {
    const std::string prefix = std::string(key) + ".";
    Strings inner;
    for (const auto& name : names) {
      if (name.starts_with(prefix)) inner.push_back(name.substr(prefix.size()));
    }
    if (contains(names, key)) {
      kept[key] = member;
    } else if (!inner.empty() && member.is_structured()) {
      kept[key] = project(member, inner);
    }
  }
  return kept;
}

/// The largest array that still has a tail to lose. Its first item stays, so that paging moves on.
std::optional<std::string> largest_list(const Object& body) {
  std::optional<std::string> largest;
  std::size_t largest_length = 0;
  for (const auto& [name, value] : body) {
    if (items_of(value).size() < 2) continue;
    if (const auto length = length_of(value); length > largest_length) {
      largest = name;
      largest_length = length;
    }
  }
  return largest;
}

void clip_strings(Json& value) {
  if (auto* items = value.if_array()) std::ranges::for_each(*items, clip_strings);
  if (auto* members = value.if_object()) {
    for (auto& member : *members) clip_strings(member.value());
  }
  if (!value.is_string()) return;
  const std::string_view text = value.get_string();
  if (const auto length = count_characters(text); length > clipped_length) {
    const std::string mark = fmt::format("… [of {} characters]", length);
    value =
        fmt::format("{}{}", text.substr(0, byte_offset(text, clipped_length - count_characters(mark))), mark);
  }
}

/// The short scalars, and under "partial" as much of the rest's JSON as makes at most `room` in all.
Object summarise(const Json& value, std::size_t room) {
  Object kept;
  Object rest;
  for (const auto& [name, member] : members_of(value)) {
    const bool is_short = member.is_primitive() && name.size() + length_of(member) <= short_scalar;
    (is_short && kept.size() < most_scalars ? kept : rest)[name] = member;
  }
  std::string text = dump(value.is_object() ? Json(rest) : value);
  for (std::size_t characters = room;; characters = characters * 9 / 10) {
    text.resize(byte_offset(text, characters));
    kept["partial"] = text;
    if (length_of(kept) <= room) return kept;
  }
}

}  // namespace

std::size_t length_of(const Json& value) {
  const std::string text = dump(value);
  const auto pairs = std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0xF0; });
  return count_characters(text) + static_cast<std::size_t>(pairs);
}

void select_fields(Json& body, const Strings& names) {
  if (names.empty() || !body.is_object()) return;
  for (auto& member : body.get_object()) {
    if (member.value().is_array()) member.value() = project(member.value(), names);
  }
}

void cut_lists(Object& answer, const std::string& list, std::int64_t offset) {
  for (std::size_t length = 0; (length = length_of(answer)) > answer_cap;) {
    const auto field = largest_list(members_of(at(answer, "body")));
    if (!field) return;
    Object& body = answer.at("body").as_object();
    Array& items = body.at(*field).as_array();
    const auto total = std::ssize(items);
    while (items.size() > 1 && length + note_length + field->size() > answer_cap) {
      length -= length_of(items.back()) + 1;
      items.pop_back();
    }
    Object note{{"field", *field}, {"returned", items.size()}, {"total", total}};
    if (*field == list) note["offset"] = offset + std::ssize(items);
    // A job's log is continued by its lastSeq.
    if (*field == "logs" && body.contains("lastSeq")) body["lastSeq"] = at(items.back(), "seq");
    answer.emplace("truncated", Array()).first->value().as_array().emplace_back(std::move(note));
  }
}

void clip_to_cap(Object& answer) {
  if (length_of(answer) <= answer_cap) return;
  for (auto& member : answer) clip_strings(member.value());
  if (length_of(answer) <= answer_cap) return;
  if (!answer.contains("body")) {
    answer = summarise(answer, answer_cap);
    return;
  }
  const Json body = std::exchange(answer.at("body"), nullptr);
  answer["body"] = summarise(body, answer_cap - length_of(answer));
}

}  // namespace platen::panel
