// Keeping answers within what clients take.
#pragma once

#include "gate/gate.h"

namespace platen::gateway {

/// Counted in bytes, which are never fewer than characters.
inline constexpr std::size_t max_answer_bytes = 40'000;

/// Cuts an answer that is too long, and says in it how to get the rest. A list loses its last rows, and an
/// item the end of its text.
void fit(gate::Answer& answer);

/// Page `page` of rows that Platen has in hand, each page holding as many as fit in an answer.
gate::Answer page_of(const Array& rows, std::int64_t page);

}  // namespace platen::gateway
