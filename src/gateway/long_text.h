// Giving a text that is too long for one answer in parts.
#pragma once

#include "gate/gate.h"

namespace platen::gateway {

/// For a read that takes `offset`: makes the answer's main text start at that character, as a part.
void start_at(gate::Answer& answer, std::int64_t offset);

/// Ends the main text early, so that the message takes at most `room`. It becomes `{"part": …}`, which cannot
/// be taken for the whole, with `next_offset` beside the message if the call takes an offset.
void cut_text(gate::Answer& answer, std::size_t room);

}  // namespace platen::gateway
