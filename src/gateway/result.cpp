#include "gateway/result.h"

#include "gateway/fit.h"
#include "mcp/tools.h"

namespace platen::gateway {

using Form = gate::Answer::Form;

Object wrap(gate::Answer answer, const gate::Call& call) {
  if (answer.form != Form::image) fit(answer);
  if (call.reachable().size() > 1 && !call.used_site().empty()) answer.beside["site"] = call.used_site();
  Object result;
  if (answer.form == Form::bare && answer.message.is_object()) {
    result = std::move(answer.message.get_object());
  } else {
    result = {{"statusCode", answer.status}, {"status", answer.status < 400 ? "success" : "error"}};
    result["message"] = std::move(answer.message);
  }
  // A bare answer keeps its own keys, such as an order's `version` or `total`. Ours then get a prefix.
  for (const auto& [key, value] : answer.beside) {
    result[result.contains(key) ? "platen_" + std::string(key) : std::string(key)] = value;
  }
  return result;
}

Object tool_result(gate::Answer answer, const gate::Call& call) {
  if (answer.form != Form::image) {
    const bool failed = answer.status >= 400;
    return mcp::structured_result(wrap(std::move(answer), call), failed);
  }
  Object result =
      mcp::image_result(text_of(at(answer.message, "data")), text_of(at(answer.message, "mimeType")));
  if (const Json& note = at(answer.beside, "note"); !note.is_null()) {
    result["content"].as_array().emplace_back(Object{{"type", "text"}, {"text", note}});
  }
  return result;
}

}  // namespace platen::gateway
