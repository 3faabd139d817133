// Endpoints called by someone who must ask first.
#pragma once

#include "panel/api.h"

namespace platen::panel {

/// Holds a call that has passed its checks, and answers 202 {job}.
Reply hold(Api& api, const Call& call, const std::optional<hosting::Site>& site);

/// Makes a call that hold() has held, and gives the result of its job: {status, body}.
Object make_held_call(const Services& services, const gate::Caller& caller, const jobs::Job& job);

}  // namespace platen::panel
