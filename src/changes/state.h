// An item's state: its editable fields in one plain form, which is what is hashed, compared and recorded.
#pragma once

#include <string>

#include "changes/kinds.h"

namespace platen::changes {

/// Stands for a password in a state.
inline constexpr std::string_view hidden = "[hidden]";

/// A reply or a request body in the form of a state: raw text in place of {raw, rendered}, and
/// WooCommerce's lists reduced to what can be written.
Object plain_fields(const Kind& kind, Object fields);
/// With `hidden` in place of every password, at any depth.
Object hide_passwords(Object fields);
bool holds_hidden(const Json& value);
/// Puts back each password that is hidden in `value`, from the same place in `open`.
void reveal(Json& value, const Json& open);

/// The state of an item as the site gave it. With no `editable` fields named, all of them count.
Object state_of(const Kind& kind, const Json& item, const Strings& editable);
/// The same with its passwords, which is never recorded or shown.
Object open_state_of(const Kind& kind, const Json& item, const Strings& editable);
/// A short hash that changes whenever the state does.
std::string version_of(const Object& state);
/// What people call the item.
std::string title_of(const Object& state);

/// The body that takes an item from `current` to the fields in `wanted`.
Object body_for(const Kind& kind, Object wanted, const Object& current);

/// Whether writing an object replaces it. Other kinds change only the keys that are given.
bool replaces_objects_whole(const Kind& kind);
/// The lists of an order's lines, whose entries have ids of their own.
bool is_order_lines(std::string_view field);
/// The fields that WordPress may change along with an item's status.
const Strings& moved_by_status();
/// The dates that WordPress moves by itself while an item is a draft.
bool is_floating_date(std::string_view field);
/// The id in a list of references, which is `5` in WordPress and `{"id": 5}` in WooCommerce.
std::int64_t id_in(const Json& reference);

}  // namespace platen::changes
