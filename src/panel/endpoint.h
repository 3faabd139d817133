#pragma once

#include "gate/authenticator.h"
#include "mcp/http_transport.h"
#include "panel/api.h"

namespace platen::panel {

/// The panel over HTTP: REST under /api, and MCP at /mcp.
class Endpoint {
 public:
  Endpoint(Api& api, gate::Authenticator& authenticator) : api_(api), authenticator_(authenticator) {}

  /// Nothing for a path that is not the panel's.
  std::optional<http::Response> handle(const http::Request& request);

 private:
  /// Audits a token that it refuses.
  gate::Caller admit(const http::Request& request, const char* via);
  http::Response serve_rest(const http::Request& request);
  http::Response serve_mcp(const http::Request& request);

  Api& api_;
  gate::Authenticator& authenticator_;
  mcp::HttpTransport transport_{max_json_bytes, std::nullopt};
};

/// The fields of an address's query. Throws a 400 Error for one that is given twice.
Object parse_query(std::string_view text);

}  // namespace platen::panel
