#include "mcp/http_transport.h"

#include <fmt/format.h>

#include "base/pattern.h"
#include "base/secrets.h"
#include "mcp/methods.h"

namespace platen::mcp {
namespace {

constexpr const char* session_header = "Mcp-Session-Id";
constexpr const char* version_header = "MCP-Protocol-Version";

RpcError missing_session() {
  return {400, Code::invalid_request, "Invalid Request: Missing Mcp-Session-Id header"};
}

void require_header(const http::Headers& headers, std::string_view name, const std::string& expected) {
  static const Pattern encoded(R"(=\?base64\?(.*)\?=)");
  std::string value = headers.get(name);
  if (const auto parts = encoded.groups(value)) value = from_base64(parts->front()).value_or(value);
  if (value == expected) return;
  throw RpcError(400, Code::header_mismatch,
                 fmt::format("Header mismatch: {} must be {}, as in the body", name, shorten(expected, 200)));
}

/// Proxies route by these headers, so they must say what the body says.
void check_stateless_headers(const http::Headers& headers, const Message& request) {
  require_stateless_meta(request);
  require_header(headers, version_header, text_of(request.meta("protocolVersion")));
  require_header(headers, "Mcp-Method", request.method);
  if (request.method == "tools/call" || request.method == "prompts/get") {
    require_header(headers, "Mcp-Name", text_of(at(request.params, "name")));
  } else if (request.method == "resources/read") {
    require_header(headers, "Mcp-Name", text_of(at(request.params, "uri")));
  }
}

void check_version_header(const std::string& version) {
  if (version.empty() || contains(supported_versions(), version)) return;
  throw RpcError(400, Code::invalid_request,
                 fmt::format("Bad Request: Unsupported protocol version: {} (supported versions: {})",
                             version, join(supported_versions(), ", ")));
}

}  // namespace

http::Response HttpTransport::handle(const http::Request& request, const Client& client) {
  if (request.method == "POST") return post(request, client);
  if (request.method != "DELETE" || !sessions_) {
    http::Response refusal{.status = 405};
    refusal.headers.add("Allow", sessions_ ? "POST, DELETE" : "POST");
    return refusal;
  }
  const std::string session = request.headers.get(session_header);
  if (session.empty()) return http::json_response(400, missing_session().response(nullptr));
  sessions_->close(session, client.owner);
  return {};
}

http::Response HttpTransport::post(const http::Request& request, const Client& client) {
  const std::string session = request.headers.get(session_header);
  const std::string version = request.headers.get(version_header);
  // Without a session two clients may use one id, so neither can cancel by it.
  const std::string scope = client.owner + " " + (session.empty() ? random_uuid() : session);
  Exchange exchange(request.read_body(max_bytes_), in_flight_, scope);
  if (exchange.size() > 1) client.charge(exchange.size() - 1);

  std::string opened;
  const auto admit = [&](const Message& message) {
    const bool initializes = message.method == "initialize";
    if (message.is_stateless() || (version == stateless_version && !initializes)) {
      check_stateless_headers(request.headers, message);
      return;
    }
    check_version_header(version);
    if (!sessions_) return;
    if (initializes) {
      if (session.empty() && opened.empty()) opened = sessions_->open(client.owner);
    } else if (session.empty()) {
      throw missing_session();
    } else if (!sessions_->use(session, client.owner)) {
      throw RpcError(404, Code::session_not_found, "Session not found: Invalid or expired session");
    }
  };
  Sink events;
  const auto send_event = [&](const Json& message) {
    const http::Headers headers{{{"Content-Type", "text/event-stream"}, {"X-Accel-Buffering", "no"}}};
    if (!events) events = request.begin_stream({.headers = headers});
    events(fmt::format("event: message\ndata: {}\n\n", dump(message)));
  };
  Exchange::Hooks hooks{admit, request.hung_up};
  if (contains(request.headers.get("Accept"), "text/event-stream")) hooks.notify = send_event;
  const Reply reply = std::move(exchange).run(client.tools, hooks);
  if (events) {
    if (reply.body) send_event(*reply.body);
    return {};
  }

  http::Response response = reply.body ? http::json_response(reply.http_status, *reply.body)
                                       : http::Response{.status = reply.http_status};
  if (!opened.empty()) response.headers.add(session_header, opened);
  return response;
}

}  // namespace platen::mcp
