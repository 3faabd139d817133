#include "panel/failure.h"

#include <fmt/format.h>

#include "base/log.h"

namespace platen::panel {
namespace {

const FailureKind& kind_of(const Error& error) {
  const auto& kinds = failure_kinds();
  auto kind = std::ranges::find(kinds, text_of(at(error.details(), "code")), &FailureKind::code);
  if (kind == kinds.end()) kind = std::ranges::find(kinds, error.status(), &FailureKind::status);
  if (kind == kinds.end()) {
    kind = std::ranges::find(kinds, error.status() < 500 ? 400 : 500, &FailureKind::status);
  }
  return *kind;
}

}  // namespace

const std::vector<FailureKind>& failure_kinds() {
  static const std::vector<FailureKind> kinds{
      {400, "validation_error", "wpl7_api_docs with this endpoint gives its schema."},
      {401, "unauthorized", ""},
      {403, "forbidden",
       "Repeating this call will not help. Only the user can give a key with a higher level."},
      {404, "not_found", "List what exists, or look the path up with wpl7_api_docs."},
      {409, "conflict", ""},
      {409, "job_conflict", "Wait for the job details.jobId with wpl7_wait_for_job, then repeat the call."},
      {412, "precondition_failed", "Read the file again, redo the change, and save with the new etag."},
      {413, "too_large", ""},
      {422, "syntax_error", "Fix the line details.line, and save again."},
      {429, "rate_limited", "Wait 60 s before the next try."},
      {500, "internal", ""},
      {502, "bad_gateway", "The site or an outside service failed. Try later, or read the site's PHP log."},
      {503, "maintenance", "Changes cannot be made just now. Reads still work."},
      {504, "timeout", "Check what it did before you repeat it."},
  };
  return kinds;
}

Reply reply_for(const Error& error, access::Level level) {
  const FailureKind& kind = kind_of(error);
  Object details = error.details();
  details.erase("code");
  if (level == access::Level::read) {
    for (const char* printed : {"output", "stdout", "stderr"}) details.erase(printed);
  }
  Object shown{{"code", kind.code}, {"message", error.sentences()}};
  if (!details.empty()) shown["details"] = std::move(details);

  Reply reply{.status = error.status(), .body = Object{{"error", shown}}, .hint = kind.hint};
  if (reply.status == 401) reply.headers.add("WWW-Authenticate", R"(Bearer realm="Platen")");
  if (reply.status == 429) reply.headers.add("Retry-After", "60");
  return reply;
}

Reply reply_for_failure(access::Level level) {
  try {
    throw;
  } catch (const Error& error) {
    return reply_for(error, level);
  } catch (const std::exception& fault) {
    log_error(fmt::format("A call failed: {}", fault.what()));
    return reply_for(Error(500, "This is a fault in Platen; its log has the cause."));
  }
}

}  // namespace platen::panel
