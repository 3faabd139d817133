#include "gateway/native.h"

#include "base/pattern.h"
#include "gateway/portable_schema.h"

namespace platen::gateway {
namespace {

constexpr std::size_t max_description_bytes = 1000;

bool takes_object(const Json& schema) {
  return at(portable_schema(schema), "type") == "object";
}

wordpress::Reply send(const Ability& ability, Call& call, const Json& schema) {
  wordpress::Request request{.method = ability.method(), .route = ability.route()};
  if (schema.is_object()) {
    // A tool's parameters are an object, so any other input is passed under this key.
    Json input = takes_object(schema) ? Json(call.input()) : at(call.input(), "input");
    coerce(schema, input);
    const bool in_query = request.method != "POST";
    // A query cannot hold an empty object, but WordPress reads an empty string as one.
    if (in_query && input.is_structured() && wordpress::flatten_query({{"input", input}}).empty()) input = "";
    if (!input.is_null()) (in_query ? request.query : request.body)["input"] = std::move(input);
  } else if (!call.input().empty()) {
    throw gate::Refusal::invalid_input(ability.name, "it takes no input.");
  }
  if (ability.effect == Effect::read) return call.site().send(request);
  return call.change().write({.request = std::move(request), .verify = false});
}

Answer run(const Ability& ability, Call& call, const Json& schema) {
  wordpress::Reply reply;
  try {
    reply = send(ability, call, schema);
  } catch (const Error& error) {
    if (!error.details().contains("message")) throw;
    throw Error(error.status(), "Ability execution failed.", error.hint());
  }
  if (!reply.ok()) {
    if (reply.code() == "rest_ability_not_found") call.site().forget();
    const bool refused =
        reply.code() == "ability_invalid_input" || reply.code() == "rest_ability_cannot_execute";
    return {.status = reply.status,
            .message = reply.status >= 500 ? "Ability execution failed." : at(reply.body, "message"),
            .beside = {{"hint", reply.error().hint()}},
            .form = refused ? Answer::Form::refusal : Answer::Form::wrapped};
  }
  return {.message = reply.body.is_object() ? std::move(reply.body) : Object{{"result", reply.body}},
          .form = Answer::Form::bare};
}

}  // namespace

std::optional<Ability> native_ability(const Json& item) {
  static const Pattern valid_name("[a-z0-9-]+(/[a-z0-9-]+)+");
  const std::string name = text_of(at(item, "name"));
  const Json& mcp = at(item, "meta", "mcp");
  if (!valid_name.matches(name) || at(mcp, "public") == false ||
      (!at(mcp, "type").is_null() && at(mcp, "type") != "tool")) {
    return std::nullopt;
  }

  const Json& hints = at(item, "meta", "annotations");
  const bool reads = is_true(at(hints, "readonly"));
  const bool removes = !reads && is_true(at(hints, "destructive")) && is_true(at(hints, "idempotent"));
  const Json schema = is_blank(at(item, "input_schema")) ? Json() : at(item, "input_schema");
  Json published = schema;
  if (schema.is_object() && !takes_object(schema)) {
    published = Object{{"type", "object"}, {"properties", Object{{"input", schema}}}};
  }
  // PHP writes an empty object as [].
  if (published.is_object()) {
    published.get_object()["properties"] = Object(members_of(at(published, "properties")));
  }

  return Ability(
      {.name = name,
       .label = shorten(text_of(at(item, "label")), max_description_bytes),
       .description = shorten(text_of(at(item, "description")), max_description_bytes),
       .effect = reads     ? Effect::read
                 : removes ? Effect::remove
                           : Effect::update,
       .rest = std::string(reads     ? "GET"
                           : removes ? "DELETE"
                                     : "POST") +
               " /wp-abilities/v1/abilities/" + name + "/run",
       .handler = [schema](const Ability& ability, Call& call) { return run(ability, call, schema); },
       .hints = annotations(at(hints, "readonly"), at(hints, "destructive"), at(hints, "idempotent")),
       .category = text_of(at(item, "category"))},
      published);
}

}  // namespace platen::gateway
