// Abilities called by someone who must ask first.
#pragma once

#include <optional>

#include "gate/services.h"
#include "gateway/ability.h"

namespace platen::gateway {

/// Previews the call. If any of its writes needs approval, this holds it, or says why it cannot be made.
std::optional<Answer> hold_if_needed(Call& call, const gate::Operation& operation, const Object& input);

/// Makes a call that hold_if_needed() has held, and gives the result of its job.
Object make_held_call(const gate::Services& services, const gate::Caller& caller, const jobs::Job& job);

/// What became of a held call, after waiting a while for that.
Answer await_held_call(Call& call, std::int64_t id);

}  // namespace platen::gateway
