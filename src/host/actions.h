// What can be asked of a machine. Each subject's file says what its actions take and give.
#pragma once

#include <map>

#include "base/stream.h"
#include "host/machine.h"

namespace platen::host {

using Action = Json (*)(const Machine& machine, const Object& arguments, const Streams& streams);
using Actions = std::map<std::string, Action>;

/// Answers one request about this machine, from standard input.
void serve_machine(const Machine& machine);

void add_backup_actions(Actions& actions);
void add_cache_actions(Actions& actions);
void add_check_actions(Actions& actions);
void add_database_actions(Actions& actions);
void add_file_actions(Actions& actions);
void add_import_actions(Actions& actions);
void add_log_actions(Actions& actions);
void add_mail_actions(Actions& actions);
void add_offsite_actions(Actions& actions);
void add_release_actions(Actions& actions);
void add_restore_actions(Actions& actions);
void add_sample_actions(Actions& actions);
void add_service_actions(Actions& actions);
void add_site_actions(Actions& actions);
void add_traffic_actions(Actions& actions);
void add_update_actions(Actions& actions);
void add_web_actions(Actions& actions);

}  // namespace platen::host
