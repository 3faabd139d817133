#include <fmt/format.h>

#include <ranges>

#include "panel/job_view.h"
#include "panel/tools/handlers.h"
#include "panel/tools/shaping.h"

namespace platen::panel {
namespace {

constexpr std::size_t longest_log = 30'000;

jobs::Job audited_job(const ToolCall& call) {
  gate::Audit::Entry entry{"mcp", "GET", fmt::format("/api/jobs/{}", call.number("jobId")), 200};
  try {
    jobs::Job job = job_for(call.api.services(), call.caller, call.number("jobId"));
    call.api.services().audit.record(call.caller, entry);
    return job;
  } catch (const Error& error) {
    entry.status = error.status();
    call.api.services().audit.record(call.caller, entry);
    throw;
  }
}

/// Adds the newest lines that fit beside the rest of the answer.
void add_log(Object& answer, const Array& lines) {
  std::size_t room = std::min(longest_log, answer_cap - std::min(answer_cap, length_of(answer) + 100));
  Array log;
  for (const Json& line : std::views::reverse(lines)) {
    const std::string level = text_of(at(line, "level"));
    const Json text((level == "info" ? "" : "[" + level + "] ") + text_of(at(line, "message")));
    const std::size_t length = length_of(text) + 1;
    if (length > room) break;
    room -= length;
    log.push_back(text);
  }
  std::ranges::reverse(log);
  if (log.size() < lines.size()) answer["logsOmitted"] = lines.size() - log.size();
  answer["log"] = std::move(log);
}

}  // namespace

Object answer_wait(const ToolCall& call) {
  const Services& services = call.api.services();
  jobs::Job job = audited_job(call);
  const jobs::Queue::Patience patience{std::chrono::seconds(call.number("timeoutSeconds")),
                                       call.context.cancelled};
  if (call.context.progress && !job.is_done()) {
    call.context.progress(fmt::format("Job {} is {}.", job.id, name_of(job.status)));
    job = follow_job(services, call.caller, job, call.number("logAfter"), patience, [&](const Array& lines) {
      call.context.progress(text_of(at(lines.back(), "message")));
    });
  } else {
    job = services.platform.jobs.wait(job.id, patience);
  }

  const Object described = describe_job(services, call.caller, job);
  Object shown = pick(described, {"id", "type"});
  assign(shown, {{"site", at(described, "siteSlug")},
                 {"summary", at(described, "summary")},
                 {"startedBy", at(described, "createdBy")}});
  assign(shown, pick(described, {"error", "result", "startedAt", "finishedAt"}));
  const Object log = describe_log(services, call.caller, job, call.number("logAfter"), whole_log);
  Object answer{{"done", job.is_done()}, {"status", name_of(job.status)}, {"job", shown}, {"log", nullptr}};
  assign(answer, pick(log, {"lastSeq", "logsWithheld"}));
  add_log(answer, items_of(at(log, "logs")));
  return answer;
}

}  // namespace platen::panel
