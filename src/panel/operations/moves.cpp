// Moving a site to another server.

#include <fmt/format.h>

#include "hosting/servers/enrolment.h"
#include "hosting/servers/moving.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

Reply move(Call& call) {
  const hosting::Server target =
      hosting::server_for_sites(call.platform(), call.number("targetServerId").value(), "targetServerId");
  hosting::check_move(call.platform(), call.site(), target);
  Object parameters = call.body();
  parameters.emplace("quiesce", call.site().own_domains.empty() ? "none" : "maintenance");
  return call.start_job("site.move", "Move to " + target.name, parameters);
}

Reply finalize(Call& call) {
  if (!call.site().move) throw Error(409, fmt::format("{} has no move to finalise.", call.site().slug));
  return call.start_job("site.moveFinalize", "Finalise the move");
}

}  // namespace

Declarations move_operations() {
  return {
      {.endpoint = "POST /api/sites/:slug/move",
       .summary = "Move a site to another server. It is closed for a few seconds, and the old server then "
                  "forwards to the new.",
       .level = Level::full,
       .tool = Tool::change,
       .needs = Needs::hosted,
       .jobs = Jobs::always,
       .body = R"({
         "targetServerId": {"type": "integer", "minimum": 1},
         "quiesce": {"type": "string", "enum": ["maintenance", "stop", "none"],
                     "description": "While it is closed, visitors get the maintenance page, or with none they wait. stop also ends running requests. Left out: maintenance for a live site, else none."}
       })",
       .required = {"targetServerId"},
       .handler = move},
      {.endpoint = "POST /api/sites/:slug/move/finalize",
       .summary = "Remove a moved site from its old server, which stops forwarding. Its DNS must lead to the "
                  "new one by then.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .needs = Needs::hosted,
       .jobs = Jobs::always,
       .handler = finalize},
  };
}

}  // namespace platen::panel
