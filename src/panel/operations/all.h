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

// What several of them share.

/// The path's ":name" of a plugin or theme.
inline constexpr const char* folder_name =
    R"j({"name": {"type": "string", "pattern": "^\\w[\\w. ()-]{0,199}$"}})j";

/// Queues a reconcile for each hosted site that the caller reaches, and describes the jobs.
Array reconcile_sites(const Call& call);

/// Throws unless the caller reaches the backup, and it is a site's, complete and on this machine.
hosting::Backup restorable_backup(const Call& call, std::int64_t id);
Object describe_copy(const hosting::Copy& copy, const hosting::Backup& backup,
                     const hosting::Destination& destination);
/// The words of a call {args, stdin} to WP-CLI. Throws a 400 Error.
Strings checked_wp_words(const Object& call, bool is_job);
/// What wordpress.org's API for plugins answers. Throws a 502 Error, with `hint`.
Json ask_directory(const Call& call, const std::string& action, http::Query query, const std::string& hint);

}  // namespace platen::panel
