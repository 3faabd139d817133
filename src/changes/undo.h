#pragma once

#include <vector>

#include "changes/change.h"

namespace platen::changes {

/// Takes the entries back, newest first, as the writes of `change`. Returns {undone, restored, skipped}:
/// their ids, the items that came back under new ids, and what could not be undone and why.
///
/// Throws a 409 Error if a field has been changed since, unless `force`, and if nothing can be undone. What
/// can be seen beforehand stops the call before anything is written.
Object undo(Change& change, const std::vector<Entry>& entries, bool force);

}  // namespace platen::changes
