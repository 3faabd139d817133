#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Makes a server's web server serve its recorded sites, and its mail follow the preferences. With
/// `asks_again`, it tries at once for the certificates that it lacks.
void publish(const Platform& platform, std::int64_t server_id, const Cancelled& cancelled = {},
             bool asks_again = false);

/// The same where the site is, and where it is forwarded from.
void publish(const Platform& platform, const Site& site, const Cancelled& cancelled = {},
             bool asks_again = false);

/// By which a site knows that a visitor's address comes from its old server.
std::string forward_token(const Site& site);

}  // namespace platen::hosting
