// What each tool does. A handler gives the tool's answer, which is a failure if it has an "error".
#pragma once

#include "mcp/tools.h"
#include "panel/api.h"

namespace platen::panel {

/// One call of a tool, with its checked arguments.
struct ToolCall {
  Api& api;
  const gate::Caller& caller;
  const Object& arguments;
  const mcp::Context& context;

  std::string text(std::string_view name) const { return text_of(at(arguments, name)); }
  std::int64_t number(std::string_view name) const { return integer_of(at(arguments, name)).value(); }
  /// Calls the API through `tool`.
  Reply send(Tool tool, Request request, const std::string& body = {}) const;
};

/// {status, endpoint, error, hint?}
Object failed(const Reply& reply);

Object answer_docs(const ToolCall& call);
Object answer_get(const ToolCall& call);
Object answer_change(const ToolCall& call);
Object answer_dangerous(const ToolCall& call);
Object answer_wait(const ToolCall& call);
Object answer_read(const ToolCall& call);
Object answer_write(const ToolCall& call);

/// What to do after a 202 with this job.
std::string next_for(const Json& job);

}  // namespace platen::panel
