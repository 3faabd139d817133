#include "panel/api.h"

#include <fmt/format.h>

#include "gate/masking.h"
#include "panel/failure.h"
#include "panel/held_calls.h"

namespace platen::panel {
namespace {

bool holds_null_character(const Json& value) {
  if (value.is_string()) return value.get_string().find('\0') != std::string_view::npos;
  return std::ranges::any_of(items_of(value), holds_null_character) ||
         std::ranges::any_of(members_of(value),
                             [](const auto& member) { return holds_null_character(member.value()); });
}

/// The values in their declared types, with the defaults of those that were left out.
Object checked(const Schema& schema, Object values) {
  if (const auto reason = schema.conform(values)) throw Error(400, *reason);
  schema.add_defaults(values);
  for (const auto& [name, value] : values) {
    // These two are passed on as data. Any other text may become a word of a command, which would end there.
    if (name != "stdin" && name != "body" && holds_null_character(value)) {
      throw Error(400, fmt::format("{} holds a null character.", std::string_view(name)));
    }
  }
  return values;
}

Object read_json_body(const Request& request, const Schema& schema) {
  const std::string text = request.read_body ? trim(without_bom(request.read_body(max_json_bytes))) : "";
  Json body = text.empty() ? Object() : parse_json(text);
  if (!body.is_object()) throw Error(400, "The body must be a JSON object.");
  for (const auto& [name, value] : body.get_object()) {
    // Cut at its commas, such a text would be other words or paths than were meant.
    if (at(schema.json(), "properties", name, "type") == "array" && value.is_string() &&
        !value.get_string().starts_with('[')) {
      throw Error(400, fmt::format("{} must be an array.", std::string_view(name)));
    }
  }
  return std::move(body.get_object());
}

/// Names the endpoints that end as the path does, since a wrong method or a missing /wp is the usual slip.
Error no_such_endpoint(const Request& request) {
  const std::string ending = request.path.substr(std::min(request.path.rfind('/'), request.path.size()));
  Strings alike;
  for (const Operation& operation : operations()) {
    if (!ending.empty() && operation.path.ends_with(ending)) alike.push_back(operation.endpoint);
  }
  return {404,
          fmt::format("There is no endpoint {} {}.", shorten(request.method, 16), shorten(request.path, 400)),
          alike.empty() ? "" : fmt::format("There is {}.", join(alike, ", "))};
}

void cut_page(const Call& call, const std::string& field, Object& body) {
  const auto size = std::ssize(body.at(field).as_array());
  if (field == "items") body["total"] = size;
  Array& items = body.at(field).as_array();
  items.erase(items.begin(), items.begin() + std::min<std::int64_t>(call.number("offset").value_or(0), size));
  items.resize(std::min(items.size(), static_cast<std::size_t>(call.number("limit").value_or(size))));
}

}  // namespace

Api::Api(const Services& services) : services_(services) {
  for (const Operation& operation : operations()) {
    if (operation.per_minute > 0) rates_.try_emplace(operation.endpoint, operation.per_minute);
  }
}

Reply Api::call(const gate::Caller& caller, const Request& request) {
  gate::Audit::Entry entry{.via = request.origin, .method = request.method, .path = request.path};
  const auto match = find_operation(request.method, request.path);
  Reply reply;
  try {
    if (!match) throw no_such_endpoint(request);
    Call call(services_, caller, request, *match->operation);
    reply = run(call, match->parameters);
  } catch (...) {
    reply = reply_for_failure(caller.level);
  }
  if (match) reply.operation = match->operation;
  if (match && match->operation->masked && caller.level == access::Level::read) {
    gate::hide_secrets(reply.body);
  }
  entry.status = reply.status;
  services_.audit.record(caller, entry);
  return reply;
}

Reply Api::run(Call& call, const Object& parameters) {
  const Operation& operation = call.operation_;
  check_permission(call);
  if (parameters.contains("slug")) call.site_ = call.site_named(text_of(at(parameters, "slug")));
  call.inputs_ = checked(operation.path_schema, parameters);
  if (operation.per_minute > 0 && !rates_.at(operation.endpoint).take(call.caller().id)) {
    throw Error(429,
                fmt::format("This endpoint takes {} calls a minute from one caller.", operation.per_minute));
  }
  // Signing in and out goes on, so that a person can watch the update.
  if (operation.method != "GET" && operation.group != "auth")
    store::refuse_during_maintenance(services_.platform.database);
  read_inputs(call);
  if (call.site_) require_state(services_.platform, *call.site_, operation.needs);

  if (operation.asks && call.caller().asks_first) return hold(*this, call, call.site_);
  Reply reply = operation.handler(call);
  if (!operation.list.empty() && !operation.handler_pages) {
    cut_page(call, operation.list, reply.body.as_object());
  }
  if (reply.status == 200) {
    reply.status = operation.status == 204 && !reply.body.is_null() ? 200 : operation.status;
  }
  return reply;
}

void Api::check_permission(const Call& call) {
  const Operation& operation = call.operation_;
  if (const auto tool = call.request().tool; tool && tool != operation.tool) {
    throw Error(403,
                operation.tool == Tool::none
                    ? fmt::format("No tool reaches {}. The user can call it over REST, or with `platen api`.",
                                  operation.endpoint)
                    : fmt::format("{} is called with {}.", operation.endpoint, operation.tool_name()));
  }
  call.require(operation.level.value(), operation.endpoint);
  if (operation.session_only && !call.caller().account_id) {
    throw Error(403, fmt::format("{} is for a person who is signed in to the dashboard, and takes no key.",
                                 operation.endpoint));
  }
  if (operation.whole_panel && call.caller().sites) {
    throw Error(403, fmt::format("{} concerns the whole panel, and this caller is held to some sites.",
                                 operation.endpoint));
  }
}

void Api::read_inputs(Call& call) {
  const Operation& operation = call.operation_;
  assign(call.inputs_, checked(operation.query_schema, call.request().query));
  if (operation.upload != Upload::none || operation.method == "GET") return;
  Object body = read_json_body(call.request(), operation.body_schema);
  if (operation.ignores_unknown) {
    body = pick(body, keys_of(members_of(at(operation.body_schema.json(), "properties"))));
  }
  call.body_ = checked(operation.body_schema, std::move(body));
  assign(call.inputs_, call.body_);
}

}  // namespace platen::panel
