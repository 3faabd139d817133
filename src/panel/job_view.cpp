#include "panel/job_view.h"

#include <fmt/format.h>

#include "gate/masking.h"
#include "jobs/runner.h"

namespace platen::panel {
namespace {

bool is_withheld(const Services& services, const gate::Caller& caller, const jobs::Job& job) {
  return caller.level == access::Level::read && jobs::type_of(services.job_types, job).withheld;
}

std::string error_of(const gate::Caller& caller, const jobs::Job& job, bool withheld) {
  if (job.error.empty()) return "";
  if (withheld) return "The job failed. The level Manage shows why.";
  if (caller.level == access::Level::read || job.error_output.empty()) return job.error;
  return job.error + "\n" + job.error_output;
}

}  // namespace

jobs::Job job_for(const Services& services, const gate::Caller& caller, std::int64_t id) {
  auto job = services.platform.jobs.find(id);
  if (job && (caller.reaches(job->site_id) || (job->site_id == 0 && job->created_by == caller.name))) {
    return std::move(*job);
  }
  throw Error(404, fmt::format("There is no job {}.", id), "GET /api/jobs lists them.");
}

Object describe_job(const Services& services, const gate::Caller& caller, const jobs::Job& job) {
  const bool withheld = is_withheld(services, caller, job);
  Json result = job.result;
  if (job.type == gate::Approvals::job_type) {
    // What one caller was granted is not for another, who may have to ask too.
    if (withheld || (!caller.is_owner && !services.gate.approvals.is_of(caller, job.id))) result = nullptr;
  } else if (caller.level < (job.site_id == 0 ? access::Level::full : access::Level::manage)) {
    gate::hide_secrets(result);
  }
  return {{"id", job.id},
          {"type", job.type},
          {"status", name_of(job.status)},
          {"siteSlug", or_null(job.site_slug)},
          {"serverId", job.server_id},
          {"batchId", or_null(job.batch_id)},
          {"scheduleId", or_null(job.schedule_id)},
          {"summary", or_null(withheld ? "" : job.summary)},
          {"origin", job.origin},
          {"createdBy", job.created_by},
          {"error", or_null(error_of(caller, job, withheld))},
          {"result", result},
          {"cancelRequested", job.cancel_requested},
          {"createdAt", job.created_at},
          {"startedAt", or_null(job.started_at)},
          {"finishedAt", or_null(job.finished_at)}};
}

Object describe_log(const Services& services, const gate::Caller& caller, const jobs::Job& job,
                    std::int64_t after, std::int64_t limit) {
  bool withheld = is_withheld(services, caller, job);
  Array logs;
  std::int64_t last = after;
  // Lines that are left out must not fill the page.
  const std::int64_t read = withheld ? 0 : caller.level == access::Level::read ? whole_log : limit;
  for (const jobs::Line& line : services.platform.jobs.lines(job.id, after, read)) {
    if (line.is_output && caller.level == access::Level::read) {
      withheld = true;
    } else if (std::ssize(logs) < limit) {
      logs.emplace_back(
          Object{{"seq", line.seq}, {"ts", line.time}, {"level", line.level}, {"message", line.message}});
      last = line.seq;
    }
  }
  Object described{{"logs", logs}, {"lastSeq", last}};
  if (withheld) described["logsWithheld"] = true;
  return described;
}

jobs::Job follow_job(const Services& services, const gate::Caller& caller, jobs::Job job, std::int64_t after,
                     const jobs::Queue::Patience& patience,
                     const std::function<void(const Array& lines)>& show) {
  jobs::Queue& queue = services.platform.jobs;
  const Millis deadline = now() + millis(patience.time);
  for (;;) {
    job = queue.wait(job.id, {std::chrono::milliseconds(deadline - now()), patience.cancelled, after});
    const auto lines = queue.lines(job.id, after, whole_log);
    if (lines.empty()) return job;  // So it was not a line that ended the wait.
    const Object log = describe_log(services, caller, job, after, whole_log);
    if (!is_blank(at(log, "logs"))) show(items_of(at(log, "logs")));
    after = std::max(lines.back().seq, at(log, "lastSeq").as_int64());
    if (job.is_done() || now() >= deadline) return job;
  }
}

}  // namespace platen::panel
