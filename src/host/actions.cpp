#include "host/actions.h"

#include <sys/stat.h>

#include "host/host.h"

namespace platen::host {

void serve_machine(const Machine& machine) {
  umask(S_IWGRP | S_IWOTH);  // The web server reads the sites' files. Their folder keeps other users out.
  Actions actions;
  for (const auto add :
       {add_backup_actions, add_cache_actions, add_check_actions, add_database_actions, add_file_actions,
        add_import_actions, add_log_actions, add_mail_actions, add_offsite_actions, add_release_actions,
        add_restore_actions, add_sample_actions, add_service_actions, add_site_actions, add_traffic_actions,
        add_update_actions, add_web_actions}) {
    add(actions);
  }
  answer_request([&](const std::string& name, const Object& arguments, const Streams& streams) {
    if (!actions.contains(name)) {
      throw Error(400, "The host has no action " + shorten(name, 60) + ".",
                  "Run the same Platen on both sides.");
    }
    return actions.at(name)(machine, arguments, streams);
  });
}

}  // namespace platen::host
