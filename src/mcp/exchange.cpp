#include "mcp/exchange.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/json_size.h"
#include "base/log.h"
#include "mcp/methods.h"

namespace platen::mcp {
namespace {

Reply failure(const RpcError& error, const Json& id) {
  return {error.http_status(), error.response(id)};
}

Json parse(std::string_view text) {
  if (has_too_many_values(text)) {
    throw RpcError(413, Code::invalid_request,
                   fmt::format("Invalid Request: A message may hold {}", most_json_values));
  }
  Json value;
  try {
    value = parse_json(text);
  } catch (const Error& error) {
    const bool too_deep = !error.hint().empty();
    throw RpcError(400, Code::parse_error,
                   "Parse error: " + (too_deep ? error.sentences() : "Invalid JSON in request body"));
  }
  if (value.is_array() && (value.get_array().empty() || value.get_array().size() > max_batch_length)) {
    throw RpcError(400, Code::invalid_request,
                   fmt::format("Invalid Request: A batch must hold 1 to {} messages", max_batch_length));
  }
  return value;
}

}  // namespace

InFlight::Flag InFlight::open(const std::string& scope, const Json& id) {
  auto flag = std::make_shared<std::atomic<bool>>(false);
  const std::scoped_lock lock(mutex_);
  std::erase_if(flags_, [](const auto& entry) { return entry.second.expired(); });
  flags_.emplace(std::pair(scope, dump(id)), flag);
  return flag;
}

void InFlight::cancel(const std::string& scope, const Json& id) {
  const std::scoped_lock lock(mutex_);
  for (auto [entry, end] = flags_.equal_range({scope, dump(id)}); entry != end; ++entry) {
    if (const auto flag = entry->second.lock()) *flag = true;
  }
}

Exchange::Exchange(std::string_view text, InFlight& in_flight, const std::string& scope) {
  try {
    Json value = parse(text);
    batch_ = value.is_array();
    if (batch_) {
      for (Json& element : value.get_array()) add(std::move(element), in_flight, scope);
    } else {
      add(std::move(value), in_flight, scope);
    }
  } catch (const RpcError& error) {
    entries_.emplace_back(error);
  }
}

void Exchange::add(Json value, InFlight& in_flight, const std::string& scope) {
  try {
    Message message = Message::from(std::move(value));
    if (!message.id.is_null()) {
      auto flag = in_flight.open(scope, message.id);
      entries_.emplace_back(Request{std::move(message), std::move(flag)});
    } else if (message.method == "notifications/cancelled") {
      in_flight.cancel(scope, at(message.params, "requestId"));
    }
  } catch (const RpcError& error) {
    entries_.emplace_back(error);
  }
}

bool Exchange::uses_tools() const {
  return std::ranges::any_of(entries_, [](const auto& entry) {
    const auto* request = std::get_if<Request>(&entry);
    return request != nullptr && request->message.method.starts_with("tools/");
  });
}

Reply Exchange::run(const Tools& tools, const Hooks& hooks) && {
  Array responses;
  for (auto& entry : entries_) {
    auto* request = std::get_if<Request>(&entry);
    Reply reply = request != nullptr ? answer_one(std::move(*request), tools, hooks)
                                     : failure(std::get<RpcError>(entry), nullptr);
    if (!batch_) return reply;
    if (reply.body) responses.push_back(std::move(*reply.body));
  }
  if (responses.empty()) return {};
  return {200, std::move(responses)};
}

Reply Exchange::answer_one(Request request, const Tools& tools, const Hooks& hooks) {
  const Json id = request.message.id;
  const bool stateless = request.message.is_stateless();
  Context context{[&] { return *request.cancelled || (stateless && hooks.hung_up && hooks.hung_up()); }};
  const Json token = at(request.message.params, "_meta", "progressToken");
  if (hooks.notify && (token.is_string() || token.is_number())) {
    context.progress = [&, count = 0](const std::string& message) mutable {
      hooks.notify(
          Object{{"jsonrpc", "2.0"},
                 {"method", "notifications/progress"},
                 {"params", Object{{"progressToken", token}, {"progress", ++count}, {"message", message}}}});
    };
  }
  try {
    if (hooks.admit) hooks.admit(request.message);
    if (*request.cancelled) return {};
    Object response{{"jsonrpc", "2.0"}, {"id", id}};
    response["result"] = answer(std::move(request.message), tools, context);
    if (*request.cancelled) return {};
    return {200, std::move(response)};
  } catch (const RpcError& error) {
    return failure(error, id);
  } catch (const Error& error) {
    return failure(RpcError(503, Code::internal_error, error.sentences()), id);
  } catch (const std::exception& fault) {
    log_error(fmt::format("An MCP request failed: {}", fault.what()));
    return failure(RpcError(500, Code::internal_error, "Internal error: Handler error occurred"), id);
  }
}

}  // namespace platen::mcp
