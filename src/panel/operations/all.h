// The endpoints, with a file for each subject.
#pragma once

#include "panel/call.h"

namespace platen::panel {

using access::Level;
using Declarations = std::vector<Declaration>;

Declarations backup_operations();
Declarations catalog_operations();
Declarations change_operations();
Declarations command_operations();
Declarations file_operations();
Declarations godmode_operations();
Declarations job_operations();
Declarations key_operations();
Declarations panel_operations();
Declarations site_operations();
Declarations wordpress_operations();

/// Queues a reconcile for each hosted site that the caller reaches, and describes the jobs.
Array reconcile_sites(const Call& call);

}  // namespace platen::panel
