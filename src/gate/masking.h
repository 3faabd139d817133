#pragma once

#include "base/json.h"

namespace platen::gate {

/// Removes from an answer what a Read only caller may not see: passwords and keys, and people's addresses,
/// e-mail and phone. It goes by names and values at any depth, so it holds for every route and `_fields`.
void mask(Json& value);

}  // namespace platen::gate
