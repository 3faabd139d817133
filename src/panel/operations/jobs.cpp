// Jobs and their history.
#include <fmt/format.h>

#include "jobs/runner.h"
#include "panel/job_view.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

constexpr std::int64_t lines_per_poll = 500;

/// The types that the filters leave, or nothing for any.
std::optional<Strings> types_wanted(const Call& call) {
  const Strings named = texts_of(call.input("type"));
  const Strings categories = texts_of(call.input("category"));
  if (categories.empty()) return named.empty() ? std::nullopt : std::optional(named);
  Strings types;
  for (const jobs::Type& type : call.services().job_types) {
    if (contains(categories, type.category()) && (named.empty() || contains(named, type.name))) {
      types.push_back(type.name);
    }
  }
  return types;
}

Reply list_jobs(Call& call) {
  jobs::Search search{.site_ids = call.caller().sites,
                      .site_slug = call.text("siteSlug"),
                      .statuses = texts_of(call.input("status")),
                      .types = types_wanted(call),
                      .origin = call.text("origin"),
                      .text = call.text("q"),
                      .since = call.number("since"),
                      .until = call.number("until"),
                      .batch_id = call.number("batchId"),
                      .schedule_id = call.number("scheduleId"),
                      .server_id = call.number("serverId"),
                      .limit = call.number("limit").value(),
                      .offset = call.number("offset").value_or(0)};
  for (const jobs::Type& type : call.services().job_types) {
    if (type.withheld && !call.has(Level::manage)) search.types_without_text.push_back(type.name);
  }
  const jobs::Found found = call.platform().jobs.search(search);
  Array items;
  for (const jobs::Job& job : found.jobs) {
    items.emplace_back(describe_job(call.services(), call.caller(), job));
  }
  return {.body = Object{{"items", items},
                         {"total", found.total},
                         {"counts", found.counts},
                         {"retentionDays", call.platform().preferences.get("jobsRetentionDays")}}};
}

Reply list_types(Call& call) {
  Array items;
  for (const jobs::Type& type : call.services().job_types) {
    items.emplace_back(Object{{"type", type.name},
                              {"label", type.label},
                              {"description", type.description},
                              {"category", type.category()},
                              {"internal", type.internal},
                              {"timeoutMs", millis(type.limit)}});
  }
  return {.body = Object{{"items", items}}};
}

Reply show_job(Call& call) {
  // The job is read before its log, so one that is done has all of its lines.
  const jobs::Job job = job_for(call.services(), call.caller(), call.number("id").value());
  Object answer{{"job", describe_job(call.services(), call.caller(), job)}};
  assign(answer,
         describe_log(call.services(), call.caller(), job, call.number("logAfter").value(), lines_per_poll));
  return {.body = answer};
}

Reply cancel_job(Call& call) {
  const hosting::Platform& platform = call.platform();
  jobs::Job job = job_for(call.services(), call.caller(), call.number("id").value());
  if (job.needs_full) call.require(Level::full, "Cancelling this job");
  platform.database.transaction([&] {
    job = platform.jobs.cancel(job.id);
    const auto& withdraw = jobs::type_of(call.services().job_types, job).withdraw;
    if (job.status == jobs::Status::queued && withdraw) withdraw(job);
  });

  if (job.is_done()) {
    throw Error(409,
                fmt::format("Job {} has ended: it {}.", job.id,
                            job.status == jobs::Status::canceled ? "was cancelled" : name_of(job.status)));
  }
  if (job.status == jobs::Status::running) {
    throw Error(409, fmt::format("Job {} is running, and will stop at its next safe step.", job.id),
                "Wait for it to end.")
        .with("cancelRequested", true);
  }
  return {.body = Object{{"job", describe_job(call.services(), call.caller(),
                                              job_for(call.services(), call.caller(), job.id))}}};
}

}  // namespace

Declarations job_operations() {
  return {
      {.endpoint = "GET /api/jobs",
       .summary = "Search the history of jobs, newest first.",
       .level = Level::read,
       .tool = Tool::get,
       .query = R"({
         "q": {"type": "string", "maxLength": 200},
         "status": {"type": "array",
                    "items": {"type": "string", "enum": ["queued", "running", "succeeded", "failed", "canceled"]}},
         "type": {"type": "array", "items": {"type": "string"}},
         "category": {"type": "array", "items": {"type": "string"}},
         "origin": {"type": "string", "enum": ["user", "api", "mcp", "schedule", "system"]},
         "siteSlug": {"type": "string"}, "serverId": {"type": "integer"}, "scheduleId": {"type": "integer"},
         "batchId": {"type": "integer"}, "since": {"type": "integer"}, "until": {"type": "integer"}
       })",
       .returns = "{items, total, counts, retentionDays}",
       .list = "items",
       .handler_pages = true,
       .handler = list_jobs},
      {.endpoint = "GET /api/jobs/types",
       .summary = "List the types of job, with their time limits.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{items: [{type, label, description, category, internal, timeoutMs}], total}",
       .list = "items",
       .handler = list_types},
      {.endpoint = "GET /api/jobs/:id",
       .summary = "Show a job, with up to 500 lines of its log.",
       .level = Level::read,
       .tool = Tool::get,
       .query =
           R"({"logAfter": {"type": "integer", "minimum": 0, "default": 0, "description": "The last lastSeq."}})",
       .returns = "{job, logs, lastSeq}",
       .handler = show_job},
      {.endpoint = "POST /api/jobs/:id/cancel",
       .summary = "Cancel a queued job. A running one answers 409, and stops at a safe step.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .returns = "{job}",
       .handler = cancel_job},
  };
}

}  // namespace platen::panel
