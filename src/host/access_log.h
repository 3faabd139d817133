// Caddy's log of the requests to a site.
#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "host/machine.h"

namespace platen::host {

Path access_log(const Machine& machine, const std::string& slug);

struct LoggedRequest {
  Millis time = 0;
  std::int64_t microseconds = 0;
  std::string address;
  std::string method;
  std::string uri;
  std::int64_t status = 0;
  std::int64_t bytes = 0;
  std::string note;  ///< See note_for_log().

  /// One line, which takes a tenth of the tokens of Caddy's JSON.
  std::string summary() const;
};

/// Nothing for a line that is not whole, as a full disk leaves it.
std::optional<LoggedRequest> read_access_line(std::string_view line);

}  // namespace platen::host
