#pragma once

#include <functional>
#include <string>

#include "http/server.h"
#include "mcp/exchange.h"
#include "mcp/sessions.h"

namespace platen::mcp {

/// Streamable HTTP, for callers who have been authenticated. An answer is plain JSON, unless a tool sends
/// progress before it.
class HttpTransport {
 public:
  struct Client {
    std::string owner;  ///< Who owns the sessions that it opens.
    const Tools& tools;
    /// Told how many messages a batch holds beyond the first, before any is run. May throw.
    std::function<void(std::size_t)> charge;
  };

  /// Without `sessions`, every revision is served statelessly.
  HttpTransport(std::size_t max_bytes, std::optional<Sessions> sessions)
      : max_bytes_(max_bytes), sessions_(std::move(sessions)) {}

  http::Response handle(const http::Request& request, const Client& client);

 private:
  http::Response post(const http::Request& request, const Client& client);

  std::size_t max_bytes_;
  std::optional<Sessions> sessions_;
  InFlight in_flight_;
};

}  // namespace platen::mcp
