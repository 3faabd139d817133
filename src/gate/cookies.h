// The dashboard's cookies, which no other page may use or set: not even a hosted site on a sibling name.
#pragma once

#include <string>

#include "access/accounts.h"
#include "base/settings.h"
#include "http/message.h"

namespace platen::gate {

/// Throws a 403 Error if a browser says that the request comes from any page but the dashboard's.
void require_own_page(const http::Headers& headers, const Settings& settings);

/// The token of a session or of a sign-in that waits for its second factor, or "".
std::string read_cookie(const http::Headers& headers, const Settings& settings, access::Ticket ticket);
/// The value of a Set-Cookie header in answer to `headers`. An empty token removes it.
std::string cookie_for(const http::Headers& headers, const Settings& settings, access::Ticket ticket,
                       const std::string& token);

}  // namespace platen::gate
