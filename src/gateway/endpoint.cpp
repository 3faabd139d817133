#include "gateway/endpoint.h"

#include "base/pattern.h"
#include "gate/origin.h"
#include "gateway/tools.h"

namespace platen::gateway {
namespace {

/// In the form of a WordPress error, which is what clients written for this path expect.
http::Response refusal(const Error& error) {
  const int status = error.status();
  const char* code = status == 404   ? "rest_no_route"
                     : status == 429 ? "rest_too_many_requests"
                     : status >= 500 ? "rest_unavailable"
                                     : "rest_forbidden";
  auto response = http::json_response(
      status, Object{{"code", code}, {"message", error.sentences()}, {"data", Object{{"status", status}}}});
  if (status == 429) response.headers.add("Retry-After", "60");
  return response;
}

}  // namespace

std::optional<http::Response> Endpoint::handle(const http::Request& request) {
  static const Pattern path("/wp-json/blu/mcp/?|/sites/([^/]+)/mcp/?");
  const auto parts = path.groups(request.path);
  if (!parts) return std::nullopt;
  try {
    gate::check_host_and_origin(request.headers, services_.settings);
    const std::string slug = lower(parts->front());
    const gate::Caller caller =
        authenticator_.authenticate(request, slug.empty() ? std::nullopt : std::optional(slug));
    const auto tools = tools_for(services_, caller);
    return transport_.handle(
        request, {caller.id, *tools, [&](std::size_t messages) { authenticator_.charge(caller, messages); }});
  } catch (const http::BadBody&) {
    throw;
  } catch (const Error& error) {
    http::Response response = refusal(error);
    if (error.status() == 401) {
      response.headers.add("WWW-Authenticate",
                           gate::challenge_for(request.headers, request.path, services_.settings));
    }
    return response;
  }
}

}  // namespace platen::gateway
