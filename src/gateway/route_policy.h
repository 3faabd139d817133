// Which REST routes a caller may run by name.
#pragma once

#include "gate/gate.h"

namespace platen::gateway {

/// Throws an Error unless the caller may send this request, and each one within it if it is a batch.
void check_route(gate::Call& call, const wordpress::Request& request, const std::string& ability);

/// Keeps the allow-list in force for WordPress's own list of abilities.
void hide_unexposed_abilities(gate::Call& call, const wordpress::Request& request, gate::Answer& answer);

}  // namespace platen::gateway
