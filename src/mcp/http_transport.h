#pragma once

#include <functional>
#include <string>

#include "http/server.h"
#include "mcp/exchange.h"
#include "mcp/sessions.h"

namespace platen::mcp {

/// Streamable HTTP, for callers who have been authenticated. Every answer is plain JSON.
class HttpTransport {
 public:
  struct Client {
    std::string owner;  ///< Who owns the sessions that it opens.
    const Tools& tools;
    /// Told how many messages a batch holds beyond the first, before any is run. May throw.
    std::function<void(std::size_t)> charge;
  };

  explicit HttpTransport(store::Database& database) : sessions_(database) {}

  http::Response handle(const http::Request& request, const Client& client);

 private:
  http::Response post(const http::Request& request, const Client& client);

  Sessions sessions_;
  InFlight in_flight_;
};

}  // namespace platen::mcp
