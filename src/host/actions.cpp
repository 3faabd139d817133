#include "host/actions.h"

#include <sys/stat.h>

#include "host/job_fence.h"

namespace platen::host {

Json act(const Machine& machine, const std::string& name, const Object& arguments, const Streams& streams) {
  umask(S_IWGRP | S_IWOTH);  // The web server reads the sites' files. Their folder keeps other users out.
  Actions actions;
  for (const auto add :
       {add_backup_actions,   add_cache_actions,   add_certificate_actions, add_check_actions,
        add_database_actions, add_fact_actions,    add_fence_actions,       add_file_actions,
        add_ftp_actions,      add_import_actions,  add_log_actions,         add_mail_actions,
        add_mail_log_actions, add_move_actions,    add_offsite_actions,     add_relay_actions,
        add_release_actions,  add_restore_actions, add_sample_actions,      add_service_actions,
        add_site_actions,     add_storage_actions, add_traffic_actions,     add_update_actions,
        add_web_actions}) {
    add(actions);
  }
  if (!actions.contains(name)) {
    throw Error(400, "The host has no action " + shorten(name, 60) + ".",
                "Update that server, with POST /api/servers/:id/update.");
  }
  const Descriptor fence = enter_job(machine, arguments);
  return actions.at(name)(machine, arguments, streams);
}

}  // namespace platen::host
