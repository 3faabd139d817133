// Apps that connect by OAuth: the window for a new one, and what each may do.
#include <fmt/format.h>

#include <set>

#include "gate/origin.h"
#include "hosting/addresses.h"
#include "panel/oauth_endpoint.h"
#include "panel/operations/all.h"
#include "panel/operations/rights.h"

namespace platen::panel {
namespace {

Object describe(const Call& call, const access::Connection& connection) {
  Object described = describe_key(call, connection.key);
  assign(described, {{"clientId", connection.client_id},
                     {"redirectHost", access::redirect_host(connection.redirect_uri)},
                     {"resource", connection.resource},
                     {"approvedBy", connection.approved_by}});
  return described;
}

Json describe_window(const Call& call) {
  const auto window = call.services().clients.window();
  if (!window) return nullptr;
  Json registration;
  if (const auto& client = window->client) {
    registration = Object{{"name", client->name},
                          {"redirectHosts", array_from(client->redirect_uris, access::redirect_host)}};
  }
  return Object{{"expiresAt", window->expires_at}, {"registration", registration}};
}

Reply show_state(Call& call) {
  const std::string& url = call.platform().settings.url;
  const http::Headers& headers = call.request().headers;
  const std::string origin = url.empty() && headers.has("Host")
                                 ? gate::own_origin(headers, call.platform().settings)
                                 : hosting::dashboard_url(call.platform());
  const auto connections = call.services().gate.grants.connections();
  return {
      .body = Object{
          {"enabled", call.platform().preferences.get("mcpEnabled")},
          {"unavailable",
           or_null(url.empty()
                       ? "Hosted assistants cannot reach Platen until server.url gives it a public address."
                       : "")},
          {"url", origin + "/mcp"},
          {"gatewayUrl", origin + "/wp-json/blu/mcp"},
          {"window", describe_window(call)},
          {"connections", array_from(connections, [&](const auto& one) { return describe(call, one); })},
          {"activity", call.services().audit.find({.via = "mcp", .limit = 20})}}};
}

Reply open_window(Call& call) {
  require_mcp(call.services());
  call.services().clients.open_window();
  return {.body = Object{{"window", describe_window(call)}}};
}

Reply close_window(Call& call) {
  call.services().clients.close_window();
  return {};
}

Reply reject_registration(Call& call) {
  call.services().clients.reject_registration();
  return {};
}

access::Connection connection_of(const Call& call) {
  for (auto& connection : call.services().gate.grants.connections()) {
    if (connection.key.id == call.number("id")) return std::move(connection);
  }
  throw Error(404, fmt::format("There is no connection {}.", call.text("id")), "GET /api/mcp lists them.");
}

Reply edit_connection(Call& call) {
  access::Connection connection = connection_of(call);
  connection.key = with_rights(call, connection.key);
  call.services().gate.keys.set_rights(connection.key);
  return {.body = Object{{"connection", describe(call, connection)}}};
}

Reply revoke_connection(Call& call) {
  call.services().gate.keys.revoke(connection_of(call).key.name);
  return {};
}

}  // namespace

Declarations connection_operations() {
  return {
      {.endpoint = "GET /api/mcp",
       .summary = "Show the MCP addresses, the connected apps and their last calls.",
       .level = Level::read,
       .tool = Tool::none,
       .returns = "{enabled, unavailable, url, gatewayUrl, window, connections, activity}",
       .whole_panel = true,
       .handler = show_state},
      {.endpoint = "POST /api/mcp/connect-window",
       .summary = "Let one new app register and be approved, for ten minutes.",
       .level = Level::full,
       .tool = Tool::none,
       .returns = "{window: {expiresAt, registration}}",
       .session_only = true,
       .handler = open_window},
      {.endpoint = "DELETE /api/mcp/connect-window",
       .summary = "Stop waiting for a new app.",
       .level = Level::full,
       .tool = Tool::none,
       .returns = "Nothing",
       .status = 204,
       .session_only = true,
       .handler = close_window},
      {.endpoint = "DELETE /api/mcp/connect-window/registration",
       .summary = "Reject the app that has registered, and wait for another.",
       .level = Level::full,
       .tool = Tool::none,
       .returns = "Nothing",
       .status = 204,
       .session_only = true,
       .handler = reject_registration},
      {.endpoint = "PATCH /api/mcp/connections/:id",
       .summary = "Change what a connected app may do, from its next call on.",
       .level = Level::full,
       .tool = Tool::none,
       .body = fmt::format("{{{}}}", rights_inputs),
       .required = {"access"},
       .returns = "{connection}",
       .whole_panel = true,
       .asks = true,
       .handler = edit_connection},
      {.endpoint = "DELETE /api/mcp/connections/:id",
       .summary = "Cut a connected app off at once.",
       .level = Level::full,
       .tool = Tool::none,
       .returns = "Nothing",
       .status = 204,
       .whole_panel = true,
       .asks = true,
       .handler = revoke_connection},
  };
}

}  // namespace platen::panel
