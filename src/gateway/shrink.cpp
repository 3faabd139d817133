#include "gateway/shrink.h"

#include "base/text.h"

namespace platen::gateway {
namespace {

/// JSON may take six bytes for one, so text that is cut to this share of the room is sure to fit.
constexpr std::size_t text_share = 8;
constexpr std::size_t largest_fields_tried = 6;

/// Drops the last elements of a list or object until it takes at most `room`. Keeps at least the first.
void drop_tail(Json& container, std::size_t room) {
  std::size_t used = 2;
  std::size_t kept = 0;
  const auto fits = [&](std::size_t size) { return (used += size + 1) <= room || kept == 0; };
  if (auto* items = container.if_array()) {
    while (kept < items->size() && fits(size_of((*items)[kept]))) ++kept;
    items->resize(kept);
    return;
  }
  Object members;
  for (auto& member : container.get_object()) {
    if (!fits(member.key().size() + 3 + size_of(member.value()))) break;
    members[member.key()] = std::move(member.value());
    ++kept;
  }
  container = std::move(members);
}

void shrink_fields(Json& item, std::size_t room) {
  Object& fields = item.get_object();
  for (std::size_t round = 0; round < largest_fields_tried && !fields.empty(); ++round) {
    const std::size_t size = size_of(item);
    if (size <= room) return;
    auto& largest =
        *std::ranges::max_element(fields, {}, [](const auto& field) { return size_of(field.value()); });
    const std::size_t others = size - size_of(largest.value());
    shrink(largest.value(), std::max(room / largest_fields_tried, room - std::min(room, others)));
    if (contains({"raw", "rendered"}, largest.key()) && largest.value().is_object()) {
      const Json part = at(largest.value(), "part");
      for (const char* key : {"raw", "rendered"}) fields.erase(key);
      fields["part"] = part;
    }
  }
  if (size_of(item) > room) drop_tail(item, room);
}

bool leads_to(const Json& value, const Json* target) {
  return &value == target ||
         std::ranges::any_of(items_of(value), [&](const Json& item) { return leads_to(item, target); }) ||
         std::ranges::any_of(members_of(value),
                             [&](const auto& member) { return leads_to(member.value(), target); });
}

}  // namespace

std::size_t size_of(const Json& value) {
  return dump(value).size();
}

void shrink(Json& value, std::size_t room) {
  if (size_of(value) <= room) return;
  if (value.is_string()) {
    value = Object{{"part", shorten(value.get_string(), room / text_share)}};
  } else if (value.is_array()) {
    drop_tail(value, room);
    if (value.get_array().size() == 1) {
      shrink(value.get_array().front(), room - std::min<std::size_t>(room, 2));
    }
  } else if (value.is_object()) {
    shrink_fields(value, room);
  }
  if (value.is_structured() && size_of(value) > room) value = nullptr;
}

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

}  // namespace platen::gateway
