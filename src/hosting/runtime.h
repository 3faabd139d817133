// Making the machine agree with the records.
#pragma once

#include "hosting/platform.h"
#include "hosting/publishing.h"

namespace platen::hosting {

/// Oldest first.
Strings php_versions(const Platform& platform, std::int64_t server_id);
/// The preference, or else the newest; "" if there is no PHP.
std::string default_php_version(const Platform& platform, std::int64_t server_id);

/// The hosted site of a job, with the shared services running.
Site begin_on_site(const Platform& platform, jobs::Run& run);

/// Writes the site's configuration. Returns whether its PHP must be restarted for that.
bool configure(const Platform& platform, const Site& site);
/// Writes it, and restarts a running site's PHP if that is needed.
void refresh_runtime(const Platform& platform, const Site& site);
/// Lets the site's user into its database, which is made if it is missing.
void grant_database(const Platform& platform, const Site& site);
/// Shuts it out of a database, and with `drop` destroys that.
void revoke_database(const Platform& platform, const Site& site, const std::string& database, bool drop);

/// Starts its PHP, and then lets visitors in.
void bring_online(const Platform& platform, const Site& site, const Cancelled& cancelled = {});
/// Turns visitors away, and then stops its PHP.
void take_offline(const Platform& platform, const Site& site);
/// Does the one of the two that its status asks for.
void follow_status(const Platform& platform, const Site& site);

/// Removes a site from the machine and from the records, in whatever state it is. Its backups stay.
void destroy(const Platform& platform, Site site);

}  // namespace platen::hosting
