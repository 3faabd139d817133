#include "cli/front_door.h"

#include "dashboard/pages.h"
#include "gate/origin.h"
#include "panel/oauth_endpoint.h"

namespace platen::cli {

http::Response FrontDoor::route(const http::Request& request) {
  if (auto response = gateway_.handle(request)) return std::move(*response);
  if (auto response = panel_.handle(request)) return std::move(*response);
  if (auto response = panel::serve_oauth(app_.panel, request)) return std::move(*response);
  if (auto response = dashboard::serve(request)) return std::move(*response);
  const char* message =
      "The gateway is at /wp-json/blu/mcp and /sites/SLUG/mcp, and the panel at /mcp and /api/.";
  return http::json_response(404, Object{{"error", Object{{"code", "not_found"}, {"message", message}}}});
}

http::Response FrontDoor::handle(http::Request request) {
  request.peer = gate::client_address(request.headers, request.peer, app_.settings);
  http::Response response = route(request);
  response.headers.add("X-Content-Type-Options", "nosniff");
  if (!response.headers.has("Cache-Control")) response.headers.add("Cache-Control", "no-store");
  return response;
}

}  // namespace platen::cli
