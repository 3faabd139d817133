// The three tools that take a path of the API.
#include <fmt/format.h>

#include "base/pattern.h"
#include "panel/tools/handlers.h"
#include "panel/tools/shaping.h"

namespace platen::panel {
namespace {

void check_arguments(const ToolCall& call) {
  static const Pattern stray(R"([%?#]|/\.\.?(/|$))");
  if (const std::string path = call.text("path"); !path.starts_with("/api/") || stray.occurs_in(path)) {
    throw Error(400, "path must start with /api/, and have no %, ?, # or dot segment.",
                "Put its parameters in query.");
  }
  for (const auto& [name, value] : members_of(at(call.arguments, "query"))) {
    if (value.is_structured()) {
      throw Error(400, fmt::format("query.{} must be a string, a number or a boolean.", shorten(name, 60)),
                  "Put commas between the values of a list.");
    }
  }
}

Object answer_path(const ToolCall& call, Tool tool, const std::string& method) {
  check_arguments(call);
  const Object& query = members_of(at(call.arguments, "query"));
  Reply reply = call.send(tool, {.method = method, .path = call.text("path"), .query = query},
                          dump(members_of(at(call.arguments, "body"))));
  if (reply.status >= 400) return failed(reply);

  select_fields(reply.body, texts_of(at(call.arguments, "select")));
  const bool has_job = reply.status == 202 && at(reply.body, "job").is_object();
  Object answer{{"status", reply.status}, {"endpoint", reply.operation->endpoint}};
  answer["body"] = std::move(reply.body);
  if (has_job) {
    answer["next"] = next_for(at(answer, "body", "job"));
  }
  cut_lists(answer, reply.operation->list, integer_of(at(query, "offset")).value_or(0));
  return answer;
}

}  // namespace

std::string next_for(const Json& job) {
  const bool is_held = at(job, "type") == gate::Approvals::job_type;
  return fmt::format(
      "{}Call wpl7_wait_for_job with jobId {} until it is done.{}",
      is_held ? "Nothing is done yet: tell the user to approve this in Platen's dashboard. " : "",
      text_of(at(job, "id")), is_held ? " Its result is this call's answer." : "");
}

Object answer_get(const ToolCall& call) {
  return answer_path(call, Tool::get, "GET");
}

Object answer_change(const ToolCall& call) {
  return answer_path(call, Tool::change, call.text("method"));
}

Object answer_dangerous(const ToolCall& call) {
  return answer_path(call, Tool::dangerous, call.text("method"));
}

}  // namespace platen::panel
