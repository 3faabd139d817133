#include "hosting/platform.h"

#include "hosting/ftp.h"

namespace platen::hosting {

jobs::Types job_types(const Platform& platform) {
  jobs::Types types;
  for (const auto add :
       {add_creation_jobs, add_deletion_jobs, add_life_cycle_jobs, add_command_jobs,    add_component_jobs,
        add_backup_jobs,   add_erasing_jobs,  add_restore_jobs,    add_file_jobs,       add_copying_jobs,
        add_domain_jobs,   add_php_jobs,      add_update_jobs,     add_scan_jobs,       add_recipe_jobs,
        add_offsite_jobs,  add_drill_jobs,    add_recovery_jobs,   add_schedule_jobs,   add_letter_jobs,
        add_move_jobs,     add_server_jobs,   add_wildcard_jobs,   add_self_update_jobs}) {
    add(types, platform);
  }
  pause_ftp_during(types, platform);
  return types;
}

jobs::Work bound(const Platform& platform, Json (*work)(const Platform&, jobs::Run&)) {
  return [&platform, work](jobs::Run& run) { return work(platform, run); };
}

jobs::Order own_order(std::string type, std::string summary) {
  return {.type = std::move(type), .summary = std::move(summary), .created_by = "Platen", .needs_full = true};
}

jobs::Order for_site(jobs::Order order, const Site& site) {
  order.site_id = site.id;
  order.site_slug = site.slug;
  order.server_id = site.server_id;
  return order;
}

}  // namespace platen::hosting
