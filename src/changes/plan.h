// What a write will do, worked out before it is sent.
#pragma once

#include "changes/draft.h"

namespace platen::changes {

/// Fills in the draft's step with all that an undo will need, and its gaps with what an undo cannot do.
void plan(sites::Connection& site, Draft& draft, std::size_t max_file_bytes);

/// Reports a planned write in place of sending it.
void preview(const Draft& draft, Report& report);

}  // namespace platen::changes
