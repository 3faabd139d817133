#include "cli/approval_job.h"

#include <fmt/format.h>

#include "gateway/held_calls.h"
#include "panel/held_calls.h"

namespace platen::cli {
namespace {

Json make_call(const panel::Services& services, const jobs::Job& job) {
  // As the key is now, which may reach less than it did.
  const access::Key key = services.gate.keys.find(at(job.parameters, "keyId").as_int64()).value();
  if (key.state() != "active") throw Error(409, "The caller's key has ended. Nothing was done.");
  if (const auto site = services.gate.sites.find(job.site_slug);
      job.site_id != 0 && (!site || site->id != job.site_id)) {
    throw Error(409,
                fmt::format("The site {} that the call was for is gone. Nothing was done.", job.site_slug));
  }
  gate::Caller caller = gate::caller_with(key);
  caller.asks_first = false;
  const Object result = job.parameters.contains("ability")
                            ? gateway::make_held_call(services.gate, caller, job)
                            : panel::make_held_call(services, caller, job);
  if (integer_of(at(result, "status")) < 400) return result;
  throw Error(502, fmt::format("The call was approved, and answered {}.", text_of(at(result, "status"))),
              "The result says why.")
      .with("result", result);
}

}  // namespace

jobs::Type approval_job(const panel::Services& services) {
  return {
      .name = gate::Approvals::job_type,
      .label = "Held call",
      .description =
          "Waits for a person's approval, and then makes the call. Its result is the call's {status, body}.",
      .work = [&services](jobs::Run& run) { return make_call(services, run.job()); },
      .withheld = true,
      .internal = true};
}

}  // namespace platen::cli
