// The names that hosted sites answer to.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Whether the sites listen on every address of the machine.
bool is_public(const Settings& settings);
/// Whether a site with these domains can get a certificate for the first.
bool can_secure(const Settings& settings, const Strings& domains);
/// Those of its names that are to have a certificate.
Strings secured_names(const Settings& settings, const Site& site);

/// Sets the site's development name and address from its domains and today's settings.
void give_address(const Settings& settings, Site& site);

/// In lower case, and each once. Throws a 400 Error for what is not a domain name.
Strings checked_domains(const Json& typed);
/// Throws a 409 Error if a site other than this one has any of the names. It says which, if `names_owner`.
void refuse_taken_names(const Platform& platform, const Site& site, const Strings& names, bool names_owner);

/// The name under which the web server serves Platen itself, or "".
std::string panel_host(const Settings& settings);
/// Where a link to the dashboard leads. No request's Host has a say in that.
std::string dashboard_url(const Platform& platform);

}  // namespace platen::hosting
