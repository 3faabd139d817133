#pragma once

#include "base/clock.h"
#include "base/json.h"

namespace platen::host::mail {

/// What a line of the mail service's log or of Postfix's says of a message, or null: {time, queueId,
/// recipient, status, detail}, and from the former {siteId, sender}. A message that has expired has no
/// recipient. Postfix gives no year, so its line is taken to be from the year before `present`, or the day
/// after.
Json event_in(const std::string& line, Millis present);

}  // namespace platen::host::mail
