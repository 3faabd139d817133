#pragma once

#include "base/settings.h"
#include "http/message.h"

namespace platen::gate {

/// Throws a 403 Error unless `Host`, and `Origin` if there is one, name this machine or are in the settings.
/// That keeps a web page from calling Platen through its visitor's browser, by DNS rebinding too.
void check_host_and_origin(const http::Headers& headers, const Settings& settings);

/// The address that the client reached Platen at: server.url, or else that of the header Host.
std::string own_origin(const http::Headers& headers, const Settings& settings);

/// The client's own address, which behind the proxy of server.url is not that of the connection.
std::string client_address(const http::Headers& headers, const std::string& peer, const Settings& settings);

/// The header WWW-Authenticate for a 401 at an MCP address, which leads a client to OAuth.
std::string challenge_for(const http::Headers& headers, const std::string& path, const Settings& settings);

}  // namespace platen::gate
