// The names that hosted sites answer to.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Whether a site with these domains can get a certificate for the first.
bool can_secure(const Settings& settings, const Server& server, const Strings& domains);
/// Those of its names that are to have a certificate.
Strings secured_names(const Settings& settings, const Server& server, const Site& site);

/// Sets the site's development name and address from its domains, its server and today's settings. A moved
/// site keeps its old server's development name until the move is finalised.
void give_address(const Platform& platform, Site& site);

/// In lower case, and each once. Throws a 400 Error for what is not a domain name.
Strings checked_domains(const Json& typed);
/// Throws a 409 Error if a site other than this one has any of the names. It says which, if `names_owner`.
void refuse_taken_names(const Platform& platform, const Site& site, const Strings& names, bool names_owner);

/// The name under which the web server serves Platen itself, or "".
std::string panel_host(const Settings& settings);
/// Where a link to the dashboard leads. No request's Host has a say in that.
std::string dashboard_url(const Platform& platform);

}  // namespace platen::hosting
