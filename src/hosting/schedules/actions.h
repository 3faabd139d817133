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
};

const std::vector<Action>& schedule_actions();
const Action& action_named(const Json& name);

/// Queues the jobs of a custom schedule's {action, target, params}, like `model`.
Fired queue_action(const Platform& platform, const Object& definition, jobs::Order model);

}  // namespace platen::hosting
