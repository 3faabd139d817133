// What a custom schedule can do.
#pragma once

#include "hosting/schedules/routines.h"

namespace platen::hosting {

struct Action {
  std::string name;
  std::string label;
  std::string job_type;
  /// The job's parameters, from the schedule's checked ones.
  Object (*parameters)(const Object& params) = nullptr;
  bool takes_backups = false;
  bool reaches_external = false;

  bool is_of_panel() const { return name == "panel.snapshot"; }
  /// It keeps sites safe, so it goes on when the key that scheduled it has ended.
  bool outlives_key() const { return takes_backups || name == "wp.scan" || name == "wp.update"; }
};

const std::vector<Action>& schedule_actions();
const Action& action_named(const Json& name);

/// Queues the jobs of a custom schedule's {action, target, params}, like `model`.
Fired queue_action(const Platform& platform, const Object& definition, jobs::Order model);

}  // namespace platen::hosting
