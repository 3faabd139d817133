// Keeping answers within what clients take.
#pragma once

#include "gate/gate.h"

namespace platen::gateway {

/// Counted in bytes, which are never fewer than characters.
inline constexpr std::size_t max_answer_bytes = 40'000;

/// Cuts an answer that is too long, and says in it how to get the rest. A list loses its last rows. Long text
/// becomes `{"part": …}`, so that it cannot be taken for the whole, with `next_offset` beside the message.
void fit(gate::Answer& answer);

/// For a read that takes `offset`: makes the answer's main text start at that character, as a part.
void start_at(gate::Answer& answer, std::int64_t offset);

/// Page `page` of rows that Platen has in hand, each page holding as many as fit in an answer.
gate::Answer page_of(const Array& rows, std::int64_t page);

}  // namespace platen::gateway
