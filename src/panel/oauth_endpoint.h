#pragma once

#include <optional>

#include "http/server.h"
#include "panel/call.h"

namespace platen::panel {

/// The paths that OAuth clients call: discovery, registration, tokens and revocation. Nothing for another
/// path. /oauth/authorize is a page of the dashboard.
std::optional<http::Response> serve_oauth(const Services& services, const http::Request& request);

/// Throws a 404 Error while the setting mcpEnabled is off.
void require_mcp(const Services& services);

/// The slug in the path of an MCP address, "" for one that names no site, or nothing for any other path.
std::optional<std::string> site_of_resource(const std::string& path);

}  // namespace platen::panel
