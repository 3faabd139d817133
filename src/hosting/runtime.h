// Making the machine agree with the records.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Oldest first.
Strings php_versions(const Platform& platform);
/// The preference, or else the newest; "" if there is no PHP.
std::string default_php_version(const Platform& platform);

/// Sets the site's development name and address from its domains and today's settings.
void give_address(const Settings& settings, Site& site);

/// The hosted site of a job, with the shared services running.
Site begin_on_site(const Platform& platform, jobs::Run& run);

/// Makes the web server serve the recorded sites, and the mail service follow the preferences.
void publish(const Platform& platform, const Cancelled& cancelled = {});

/// Writes the site's configuration. Returns whether its PHP must be restarted for that.
bool configure(const Platform& platform, const Site& site);
/// Lets the site's user into its database, which is made if it is missing.
void grant_database(const Platform& platform, const Site& site);

/// Starts its PHP, and then lets visitors in.
void bring_online(const Platform& platform, const Site& site, const Cancelled& cancelled = {});
/// Turns visitors away, and then stops its PHP.
void take_offline(const Platform& platform, const Site& site);
/// Does the one of the two that its status asks for.
void follow_status(const Platform& platform, const Site& site);

/// Removes a site from the machine and from the records, in whatever state it is. Its backups stay.
void destroy(const Platform& platform, Site site);

}  // namespace platen::hosting
