#pragma once

#include "base/json.h"

namespace platen::gate {

/// Removes from an answer what a Read only caller may not see: passwords and keys, and people's addresses,
/// e-mail and phone. It goes by names and values at any depth, so it holds for every route and `_fields`.
void mask(Json& value);

/// Shows "•••" in place of each value whose name says that it is a secret, at any depth.
void hide_secrets(Json& value);

/// Removes from a user, or a list of them, the fields that spell out a user name, which in shops is often an
/// e-mail address. mask() cannot tell these from a post's.
void mask_users(Json& users);

}  // namespace platen::gate
