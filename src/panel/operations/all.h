// The endpoints, with a file for each subject.
#pragma once

#include "hosting/offsite/copies.h"
#include "panel/call.h"

namespace platen::panel {

using access::Level;
using Declarations = std::vector<Declaration>;

Declarations backup_operations();
Declarations batch_operations();
Declarations catalog_operations();
Declarations change_operations();
Declarations command_operations();
Declarations destination_operations();
Declarations directory_operations();
Declarations file_operations();
Declarations godmode_operations();
Declarations going_live_operations();
Declarations inventory_operations();
Declarations job_operations();
Declarations key_operations();
Declarations connection_operations();
Declarations consent_operations();
Declarations approval_operations();
Declarations sign_in_operations();
Declarations account_operations();
Declarations monitoring_operations();
Declarations panel_operations();
Declarations recipe_operations();
Declarations schedule_operations();
Declarations site_operations();
Declarations traffic_operations();
Declarations update_operations();
Declarations wordpress_operations();
Declarations dns_operations();
Declarations ftp_operations();
Declarations mail_domain_operations();
Declarations mail_operations();
Declarations move_operations();
Declarations server_operations();
Declarations site_mail_operations();
Declarations system_operations();
Declarations test_mail_operations();

// What several of them share.

/// The declarations, each refused to a key that is held to some sites.
inline Declarations for_whole_panel(Declarations declarations) {
  for (Declaration& declaration : declarations) declaration.whole_panel = true;
  return declarations;
}

/// The path's ":name" of a plugin or theme.
inline constexpr const char* folder_name =
    R"j({"name": {"type": "string", "pattern": "^\\w[\\w. ()-]{0,199}$"}})j";

/// Queues a reconcile for each hosted site that the caller reaches, and describes the jobs.
Array reconcile_sites(const Call& call);

/// Throws unless the caller reaches the backup, and it is a site's, complete and on a server.
hosting::Backup restorable_backup(const Call& call, std::int64_t id);
Object describe_copy(const hosting::Copy& copy, const hosting::Backup& backup,
                     const hosting::Destination& destination);
/// The words of a call {args, stdin} to WP-CLI. Throws a 400 Error.
Strings checked_wp_words(const Object& call, bool is_job);
/// What wordpress.org's API for plugins answers. Throws a 502 Error, with `hint`.
Json ask_directory(const Call& call, const std::string& action, http::Query query, const std::string& hint);

/// Throws a 403 Error if a caller below Full would give a site with the domains `held` the use of another
/// signing key.
void check_signing_rights(const Call& call, const Strings& held, const Strings& wanted);

/// The schema of an e-mail address.
inline constexpr const char* email_address =
    R"j({"type": "string", "maxLength": 200, "pattern": "^\\w[\\w.+'=-]*@[\\w-]+(\\.[\\w-]+)+$"})j";

/// A domain name as typed, in lower case and without a last dot. Throws a 400 Error that names the input.
std::string domain_in(const Call& call, const char* input);

}  // namespace platen::panel
