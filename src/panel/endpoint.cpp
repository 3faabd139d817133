#include "panel/endpoint.h"

#include <fmt/format.h>

#include "gate/cookies.h"
#include "gate/origin.h"
#include "http/url.h"
#include "panel/failure.h"
#include "panel/oauth_endpoint.h"
#include "panel/tools/seven_tools.h"

namespace platen::panel {
namespace {

http::Response response_of(Reply reply) {
  http::Response response{.status = reply.status};
  if (reply.bytes) {
    response.headers.add("Content-Type", "application/octet-stream");
    response.body = std::move(*reply.bytes);
  } else if (!reply.body.is_null()) {
    response = http::json_response(reply.status, reply.body);
  }
  std::ranges::move(reply.headers.fields, std::back_inserter(response.headers.fields));
  return response;
}

}  // namespace

std::optional<http::Response> Endpoint::handle(const http::Request& request) {
  try {
    if (request.path.starts_with("/api/")) return serve_rest(request);
    if (request.path == "/mcp" || request.path == "/mcp/") return serve_mcp(request);
    return std::nullopt;
  } catch (const Error& error) {
    return response_of(reply_for(error));
  }
}

gate::Caller Endpoint::admit(const http::Request& request, const char* via) {
  gate::Caller caller;
  try {
    authenticator_.authenticate_key(request, caller);
  } catch (const Error& error) {
    // A stranger who is past the limit on failures could otherwise push every other row out.
    if (error.status() != 429 || !caller.id.empty()) {
      api_.services().audit.record(caller, {via, request.method, request.path, error.status()});
    }
    throw;
  }
  return caller;
}

http::Response Endpoint::serve_rest(const http::Request& request) {
  const auto match = find_operation(request.method == "HEAD" ? "GET" : request.method, request.path);
  if (match && match->operation->is_public && match->operation->method == "GET") {
    return response_of(api_.call({}, {.method = "GET", .path = request.path}));
  }

  const Settings& settings = api_.services().gate.settings;
  gate::check_host_and_origin(request.headers, settings);
  gate::Caller caller;
  if (match && match->operation->is_public) {
    gate::require_own_page(request.headers, settings);
    caller.id = "address " + request.peer;
  } else if (!request.headers.has("Authorization") &&
             !gate::read_cookie(request.headers, settings, access::Ticket::session).empty()) {
    caller = authenticator_.from_session(request);
  } else {
    caller = admit(request, "api");
  }
  return response_of(api_.call(caller, {.method = request.method,
                                        .path = request.path,
                                        .query = parse_query(request.query),
                                        .read_body = request.read_body,
                                        .headers = request.headers,
                                        .origin = caller.account_id ? "user" : "api",
                                        .begin_stream = request.begin_stream,
                                        .cancelled = request.hung_up}));
}

http::Response Endpoint::serve_mcp(const http::Request& request) {
  const Settings& settings = api_.services().gate.settings;
  require_mcp(api_.services());
  gate::check_host_and_origin(request.headers, settings);
  gate::Caller caller;
  try {
    caller = admit(request, "mcp");
  } catch (const Error& error) {
    if (error.status() != 401) throw;
    Reply refusal = reply_for(error);
    refusal.headers = {{{"WWW-Authenticate", gate::challenge_for(request.headers, request.path, settings)}}};
    return response_of(refusal);
  }
  const SevenTools tools(api_, caller, gate::own_origin(request.headers, settings));
  return transport_.handle(
      request, {caller.id, tools, [&](std::size_t messages) { authenticator_.charge(caller, messages); }});
}

Object parse_query(std::string_view text) {
  Object query;
  for (const auto& [name, value] : http::decode_query(text)) {
    if (!query.emplace(name, value).second) {
      throw Error(400, fmt::format("The query has {} twice.", shorten(name, 60)),
                  "Put commas between the values of a list.");
    }
  }
  return query;
}

}  // namespace platen::panel
