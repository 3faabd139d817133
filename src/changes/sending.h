#pragma once

#include "changes/draft.h"

namespace platen::changes {

/// Sends a write that has been recorded, and brings the journal and the report into line with what happened.
/// Returns WordPress's reply if it wrote or plainly refused. Throws an Error if it did neither.
wordpress::Reply send_recorded(Change& change, Draft& draft);

}  // namespace platen::changes
