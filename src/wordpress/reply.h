#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/json.h"
#include "http/message.h"

namespace platen::wordpress {

/// What a site's REST API answered.
struct Reply {
  int status = 200;
  Json body;
  std::optional<std::int64_t> total;
  std::optional<std::int64_t> pages;
  bool noisy = false;         ///< PHP printed something around the JSON.
  bool headers_lost = false;  ///< So much of it that WordPress could not send its status and headers.

  bool ok() const { return status < 400; }
  /// An error's code, such as "rest_forbidden".
  std::string code() const;
  /// The failure as an Error that keeps the status and WordPress's own object, with a next step.
  Error error() const;
  /// The body of a success. Throws error() for a failure.
  Json value() &&;
};

/// The REST reply within a response, or nothing if it has none, as a firewall's page has not.
std::optional<Reply> read_reply(const http::Response& response);

/// The reply that WordPress put in a body when asked with `_envelope`. Nothing if what came was only some
/// JSON in a page.
std::optional<Reply> open_envelope(Reply envelope);

}  // namespace platen::wordpress
