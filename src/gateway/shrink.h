// Making a JSON value of any shape smaller.
#pragma once

#include "base/json.h"

namespace platen::gateway {

/// The length of the value's text.
std::size_t size_of(const Json& value);

/// Shrinks a value to `room`, largest parts first. Cut text becomes `{"part": …}`.
void shrink(Json& value, std::size_t room);

/// Shrinks all of an item but the field that leads to `spared`, so that the others cannot crowd it out.
void shrink_around(Json& item, const Json* spared, std::size_t room);

}  // namespace platen::gateway
