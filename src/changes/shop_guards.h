#pragma once

#include "changes/kinds.h"

namespace platen::changes {

/// Refuses what WooCommerce would accept and then store wrongly: a price that is not one, an unknown term or
/// product. Prices given as numbers, and terms as bare ids, are rewritten in the form that it takes.
void guard_shop_write(sites::Connection& site, const Target& target, const Object& before, Object& body);

}  // namespace platen::changes
