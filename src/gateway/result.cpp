#include "gateway/result.h"

#include "gateway/fit.h"
#include "mcp/tools.h"

namespace platen::gateway {

namespace {

using Form = gate::Answer::Form;

/// The answer as callers read it. A wrapper takes the message out of `answer`.
Json wrap(gate::Answer& answer) {
  Object result;
  if (answer.form == Form::bare && answer.message.is_object()) {
    result = answer.message.get_object();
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

Object text_result(gate::Answer answer) {
  const bool is_bare = answer.form == Form::bare && answer.message.is_object();
  Json result = wrap(answer);
  std::string text = dump(result);
  // Nearly every answer fits, and writing it out is how to tell.
  if (text.size() > max_answer_bytes) {
    if (!is_bare) answer.message = std::move(result.at("message"));
    fit(answer);
    result = wrap(answer);
    text = dump(result);
  }
  return mcp::structured_result(std::move(result), text, answer.status >= 400);
}

}  // namespace

Object tool_result(gate::Answer answer, const gate::Call& call) {
  if (call.reachable().size() > 1 && !call.used_site().empty()) answer.beside["site"] = call.used_site();
  if (answer.form != Form::image) return text_result(std::move(answer));
  Object result =
      mcp::image_result(text_of(at(answer.message, "data")), text_of(at(answer.message, "mimeType")));
  if (const Json& note = at(answer.beside, "note"); !note.is_null()) {
    result["content"].as_array().emplace_back(Object{{"type", "text"}, {"text", note}});
  }
  return result;
}

}  // namespace platen::gateway
