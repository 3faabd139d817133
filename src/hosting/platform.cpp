#include "hosting/platform.h"

namespace platen::hosting {

jobs::Types job_types(const Platform& platform) {
  jobs::Types types;
  for (const auto add : {add_creation_jobs, add_deletion_jobs, add_life_cycle_jobs, add_command_jobs,
                         add_component_jobs, add_backup_jobs, add_restore_jobs, add_file_jobs}) {
    add(types, platform);
  }
  return types;
}

jobs::Work bound(const Platform& platform, Json (*work)(const Platform&, jobs::Run&)) {
  return [&platform, work](jobs::Run& run) { return work(platform, run); };
}

}  // namespace platen::hosting
