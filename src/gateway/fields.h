// Keeping answers lean.
#pragma once

#include "base/json.h"
#include "base/text.h"

namespace platen::gateway {

/// Removes `_fields` from an input and returns the names in it. {"*"} asks for everything.
Strings take_fields(Object& input);

/// An item, or each item of a list, with only these fields. "a.b" names a part of one, and "*" keeps all.
Json select_fields(const Json& value, const Strings& fields);

/// Removes `_links` from an item, from each item of a list, and from those within a batch's reply.
void drop_links(Json& value);

/// Removes each rendered copy of text that is there raw, but for the short one of the title.
void drop_rendered(Object& item);

}  // namespace platen::gateway
