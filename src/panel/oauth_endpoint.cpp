#include "panel/oauth_endpoint.h"

#include "base/pattern.h"
#include "gate/origin.h"
#include "panel/endpoint.h"

namespace platen::panel {
namespace {

constexpr std::size_t largest_body = 16'384;
constexpr std::string_view resource_path = "/.well-known/oauth-protected-resource";

Array scopes() {
  return array_of({"platen:read", "platen:manage", "platen:full"});
}

Object server_metadata(const std::string& origin) {
  return {{"issuer", origin},
          {"authorization_endpoint", origin + "/oauth/authorize"},
          {"token_endpoint", origin + "/oauth/token"},
          {"registration_endpoint", origin + "/oauth/register"},
          {"revocation_endpoint", origin + "/oauth/revoke"},
          {"scopes_supported", scopes()},
          {"response_types_supported", array_of({"code"})},
          {"grant_types_supported", array_of({"authorization_code", "refresh_token"})},
          {"code_challenge_methods_supported", array_of({"S256"})},
          {"token_endpoint_auth_methods_supported", array_of({"none"})},
          {"revocation_endpoint_auth_methods_supported", array_of({"none"})},
          {"authorization_response_iss_parameter_supported", true},
          {"client_id_metadata_document_supported", true}};
}

Object resource_metadata(const std::string& origin, const std::string& path) {
  if (!site_of_resource(path)) throw Error(404, "That is not an MCP address of Platen's.");
  return {{"resource", origin + path},
          {"resource_name", "Platen"},
          {"authorization_servers", array_of({origin})},
          {"scopes_supported", scopes()},
          {"bearer_methods_supported", array_of({"header"})}};
}

Object registered(const access::OauthClient& client) {
  return {{"client_id", client.id},
          {"client_id_issued_at", now() / 1000},
          {"client_name", client.name},
          {"redirect_uris", array_of(client.redirect_uris)},
          {"token_endpoint_auth_method", "none"},
          {"grant_types", array_of({"authorization_code", "refresh_token"})},
          {"response_types", array_of({"code"})}};
}

Object read_form(const http::Request& request) {
  if (!lower(request.headers.get("Content-Type")).starts_with("application/x-www-form-urlencoded")) {
    throw Error(400, "The body must be application/x-www-form-urlencoded.");
  }
  return parse_query(request.read_body(largest_body));
}

/// Nothing for the page of consent.
std::optional<http::Response> answer(const Services& services, const http::Request& request) {
  gate::check_host_and_origin(request.headers, services.gate.settings);
  require_mcp(services);
  const std::string origin = gate::own_origin(request.headers, services.gate.settings);
  const std::string route = request.method + " " + request.path;
  if (route == "GET /oauth/authorize") return std::nullopt;
  if (route == "GET /.well-known/oauth-authorization-server") {
    return http::json_response(200, server_metadata(origin));
  }
  if (request.method == "GET" && request.path.starts_with(resource_path)) {
    const std::string path = request.path.substr(resource_path.size());
    return http::json_response(200, resource_metadata(origin, path.empty() ? "/mcp" : path));
  }
  if (route == "POST /oauth/register") {
    return http::json_response(
        201, registered(services.clients.register_client(parse_json(request.read_body(largest_body)))));
  }
  if (route == "POST /oauth/token") {
    return http::json_response(200, services.gate.grants.exchange(read_form(request)));
  }
  if (route != "POST /oauth/revoke") {
    throw Error(404, "OAuth has no such path here.", "/.well-known/oauth-authorization-server lists them.");
  }
  for (const auto& [name, value] : http::decode_query(request.read_body(largest_body))) {
    if (name == "token") services.gate.grants.revoke(value);
  }
  return http::json_response(200, Object());
}

}  // namespace

std::optional<http::Response> serve_oauth(const Services& services, const http::Request& request) {
  if (!request.path.starts_with("/oauth/") && !request.path.starts_with("/.well-known/oauth-")) {
    return std::nullopt;
  }
  try {
    return answer(services, request);
  } catch (const Error& error) {
    const Json& code = at(error.details(), "code");
    const Json otherwise(error.status() < 500 ? "invalid_request" : "server_error");
    return http::json_response(error.status(), Object{{"error", code.is_null() ? otherwise : code},
                                                      {"error_description", error.sentences()}});
  }
}

void require_mcp(const Services& services) {
  if (!is_true(services.platform.preferences.get("mcpEnabled"))) {
    throw Error(404, "The panel's MCP server is switched off.", "Set mcpEnabled with PUT /api/settings.");
  }
}

std::optional<std::string> site_of_resource(const std::string& path) {
  static const Pattern address(R"(/(?:mcp|wp-json/blu/mcp|sites/([\w-]{1,100})/mcp)/?)");
  const auto parts = address.groups(path);
  return parts ? std::optional(lower(parts->front())) : std::nullopt;
}

}  // namespace platen::panel
