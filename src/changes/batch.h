// WordPress's and WooCommerce's batch routes. Each request in one is sent by itself along the write path,
// so that it is guarded, recorded and verified against the item as the requests before it left it.
#pragma once

#include <vector>

#include "changes/change.h"

namespace platen::changes {

/// The `requests` of a batch in WordPress's form, or none if this is no such batch.
std::vector<wordpress::Request> requests_within(const wordpress::Request& request);

/// Writes a request of any route, a batch or not, and replies as that route would. If a guard refuses one
/// request of a batch, none is sent.
wordpress::Reply write_any(Change& change, const wordpress::Request& request);

}  // namespace platen::changes
