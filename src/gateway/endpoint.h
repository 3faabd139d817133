#pragma once

#include <optional>

#include "gate/authenticator.h"
#include "mcp/http_transport.h"

namespace platen::gateway {

/// The gateway over HTTP, at /wp-json/blu/mcp and /sites/SLUG/mcp.
class Endpoint {
 public:
  Endpoint(const gate::Services& services, gate::Authenticator& authenticator, store::Database& database)
      : services_(services),
        authenticator_(authenticator),
        transport_(static_cast<std::size_t>(services.settings.request_megabytes) * megabyte,
                   mcp::Sessions(database)) {}

  /// Nothing if the path is not the gateway's.
  std::optional<http::Response> handle(const http::Request& request);

 private:
  const gate::Services& services_;
  gate::Authenticator& authenticator_;
  mcp::HttpTransport transport_;
};

}  // namespace platen::gateway
