// Finding out what became of a write that got no clear reply, or whose writer was killed.
#pragma once

#include "changes/journal.h"

namespace platen::changes {

/// Long enough for the lease of a killed writer to lapse.
inline constexpr std::chrono::seconds writer_patience{8};

/// The ids that a creation cannot get, to be stored as a step's `known` before it is sent.
Json known_ids(sites::Connection& site, const Target& collection);

/// Looks at the site, and sets the step's outcome and fields from what is there. The caller holds the step's
/// lease, and saves the step. The outcome stays unknown if the site does not tell.
void settle(sites::Connection& site, Journal& journal, Step& step);

/// Settles for good what interrupted writes did to an item, before another write hides it. The caller holds
/// the item's lease.
void settle_open_steps(sites::Connection& site, Journal& journal, const Target& target);

/// An entry's steps, with unknown outcomes settled as far as the site can be reached. `patience` is how long
/// to wait for a writer that may still be at work.
std::vector<Step> settled_steps(sites::Connection& site, Journal& journal, const Entry& entry,
                                std::chrono::seconds patience);

}  // namespace platen::changes
