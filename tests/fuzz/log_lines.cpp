// The input is a line of Caddy's access log, of Postfix's log or of the mail service's.
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "host/access_log.h"
#include "host/mail/log.h"

namespace platen::fuzz {

void examine(std::string_view input) {
  const std::string line = valid_utf8(std::string(input));
  if (const auto request = host::read_access_line(line)) {
    require(request->time >= 0 && request->microseconds >= 0, "no time is negative");
    require(!contains(request->summary(), "\n"), "a request cannot forge a line");
  }
  constexpr Millis present = 1'800'000'000'000;
  if (const Json event = host::mail::event_in(line, present); !event.is_null()) {
    require(at(event, "time").is_int64() && !is_blank(at(event, "queueId")),
            "an event has a time and a message");
    require(contains({"queued", "sent", "rejected", "deferred", "bounced", "expired"},
                     text_of(at(event, "status"))),
            "an event has a known status");
  }
}

}  // namespace platen::fuzz
