#pragma once

#include "gateway/ability.h"

namespace platen::gateway {

/// The ability that an item of /wp-abilities/v1/abilities describes, or nothing if it is malformed or is
/// not meant to be an MCP tool.
std::optional<Ability> native_ability(const Json& item);

}  // namespace platen::gateway
