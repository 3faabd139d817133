// WP-CLI, shell lines and REST calls, as jobs.
#include <fmt/format.h>

#include "hosting/backing_up.h"
#include "hosting/runtime.h"
#include "hosting/visit.h"

namespace platen::hosting {
namespace {

/// Takes the {command} that the host's site.run does, {stdin} and {checkpoint}.
Json run_command_job(const Platform& platform, jobs::Run& run) {
  const Site site = begin_on_site(platform, run);
  if (is_true(run.parameter("checkpoint")) && !has_recent_backup(platform, site)) {
    take_backup(platform, run, site, "checkpoint");
  }
  const Streams streams{source_of(text_of(run.parameter("stdin"))), run.output(), run.output("warn"),
                        run.cancelled()};
  const Json code =
      platform.on(site).call("site.run", site.on_host(members_of(run.parameter("command"))), streams);
  const Object result{{"exitCode", code}};
  if (code != 0) {
    throw Error(500, fmt::format("The command ended with exit code {}.", text_of(code)))
        .with("result", result);
  }
  return result;
}

Json run_rest_job(const Platform& platform, jobs::Run& run) {
  const auto timeout = std::chrono::minutes(integer_of(run.parameter("timeoutMin")).value());
  const Object reply = relay_rest(platform, platform.records.get(run.job().site_id), run.job().parameters,
                                  timeout, run.cancelled());
  const Json& body = at(reply, "body");
  run.output()(body.is_string() ? text_of(body) : dump_indented(body));
  const Object result = pick(reply, {"status", "contentType", "sizeBytes", "truncated", "durationMs"});
  const auto status = integer_of(at(reply, "status")).value();
  if (status / 100 != 2) {
    throw Error(502, fmt::format("The site answered {}.", status)).with("result", result);
  }
  return result;
}

}  // namespace

void add_command_jobs(jobs::Types& types, const Platform& platform) {
  const auto add = [&](const char* name, const char* label, const char* description, const jobs::Work& work) {
    types.push_back({.name = name,
                     .label = label,
                     .description = description,
                     .work = work,
                     .limit = std::chrono::minutes(10),
                     .withheld = true});
  };
  add("site.shell", "Shell line", "Runs a shell line as a site's user.", bound(platform, run_command_job));
  add("wp.cli", "WP-CLI", "Runs a WP-CLI command on a site.", bound(platform, run_command_job));
  add("wp.rest", "REST call", "Calls a site's REST API.", bound(platform, run_rest_job));
}

}  // namespace platen::hosting
