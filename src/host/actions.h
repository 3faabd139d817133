// What can be asked of a machine. Each subject's file says what its actions take and give.
#pragma once

#include <map>

#include "base/stream.h"
#include "host/machine.h"

namespace platen::host {

using Action = Json (*)(const Machine& machine, const Object& arguments, const Streams& streams);
using Actions = std::map<std::string, Action>;

/// Does one action, by name.
Json act(const Machine& machine, const std::string& name, const Object& arguments, const Streams& streams);

void add_backup_actions(Actions& actions);
void add_cache_actions(Actions& actions);
void add_certificate_actions(Actions& actions);
void add_check_actions(Actions& actions);
void add_database_actions(Actions& actions);
void add_fact_actions(Actions& actions);
void add_fence_actions(Actions& actions);
void add_file_actions(Actions& actions);
void add_ftp_actions(Actions& actions);
void add_import_actions(Actions& actions);
void add_log_actions(Actions& actions);
void add_mail_actions(Actions& actions);
void add_mail_log_actions(Actions& actions);
void add_move_actions(Actions& actions);
void add_offsite_actions(Actions& actions);
void add_relay_actions(Actions& actions);
void add_release_actions(Actions& actions);
void add_restore_actions(Actions& actions);
void add_sample_actions(Actions& actions);
void add_service_actions(Actions& actions);
void add_site_actions(Actions& actions);
void add_storage_actions(Actions& actions);
void add_traffic_actions(Actions& actions);
void add_update_actions(Actions& actions);
void add_web_actions(Actions& actions);

}  // namespace platen::host
