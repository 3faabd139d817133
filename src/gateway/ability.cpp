#include "gateway/ability.h"

#include "gateway/held_calls.h"
#include "gateway/long_text.h"
#include "gateway/portable_schema.h"
#include "gateway/rest_ability.h"

namespace platen::gateway {
namespace {

Object annotations_of(Effect effect) {
  return annotations(effect == Effect::read, effect == Effect::remove || effect == Effect::depends,
                     effect != Effect::create && effect != Effect::depends);
}

/// The options that an ability takes because of what it does.
Object options_of(const Declaration& ability, const Object& properties) {
  static const Object reading = parse_json(R"({
    "_fields": {"type": "string", "description": "Comma-separated fields to return, or * for all."},
    "offset": {"type": "integer", "minimum": 0, "description": "The next_offset of a cut answer."}
  })")
                                    .as_object();
  const bool on_item = contains(ability.rest, "{id}");
  Strings names;
  if (ability.effect == Effect::read) {
    if (!ability.rest.empty()) names.emplace_back("_fields");
    if (on_item) names.emplace_back("offset");
    return pick(reading, names);
  }
  names.emplace_back("dry_run");
  if (ability.effect != Effect::create && !properties.contains("change_id")) names.emplace_back("if_version");
  const bool takes_text =
      properties.contains("content") || (ability.needs_shop() && properties.contains("description"));
  if (ability.effect == Effect::depends || (ability.effect == Effect::update && takes_text)) {
    names.emplace_back("replace_all");
  }
  return pick(gate::write_options(), names);
}

}  // namespace

Ability::Ability(Declaration declaration) : Declaration(std::move(declaration)) {
  if (effect == Effect::unset || description.empty() || (!handler && rest.empty())) {
    throw std::logic_error("the ability " + name + " is not fully declared");
  }
  if (!handler) handler = run_rest_ability;
  Object own = parse_json(properties).as_object();
  assign(own, options_of(*this, own));
  Object definition{{"properties", own}};
  if (!required.empty()) definition["required"] = array_of(required);
  if (closed) definition["additionalProperties"] = false;
  schema_.emplace(definition);
}

Ability::Ability(Declaration declaration, Json site_schema)
    : Declaration(std::move(declaration)), site_schema_(std::move(site_schema)) {}

Object Ability::summarise() const {
  return {{"name", hyphen_name()},
          {"label", label},
          {"description", description},
          {"annotations", hints ? *hints : annotations_of(effect)}};
}

Json Ability::input_schema(Call* call) const {
  if (!schema_) {
    return site_schema_.is_object() ? site_schema_ : Object{{"type", "object"}, {"properties", Object()}};
  }
  Object schema = schema_->json();
  if (inputs_from_route && call != nullptr) {
    Object arguments = call->site().arguments(replace_all(route(), "{id}", "1"), method()).value_or(Object());
    arguments.erase("context");
    assign(arguments, members_of(at(schema, "properties")));
    schema["properties"] = std::move(arguments);
  }
  return portable_schema(schema);
}

Answer Ability::run(Call& call, Object input) const {
  for (const char* list : {"_fields", "status"}) {
    // These are lists with commas, which models also send as arrays.
    if (declares(list) && effect != Effect::create && effect != Effect::update &&
        at(input, list).is_array()) {
      input[list] = join(texts_of(input[list]), ",");
    }
  }
  const auto bound = [this](Call& admitted) { return handler(*this, admitted); };
  const gate::Operation operation{.name = name,
                                  .effect = effect,
                                  .capability = capability,
                                  .schema = schema_,
                                  .masked = masked,
                                  .handler = bound};
  try {
    if (auto held = hold_if_needed(call, operation, input)) return std::move(*held);
  } catch (const Error&) {
    return gate::answer_for_failure();
  }
  Answer answer = gate::Gate::run(call, operation, std::move(input));
  try {
    // Only now, as a part of a text would slip through the masking.
    if (answer.status < 400 && declares("offset") && !call.has_change()) {
      start_at(answer, integer_of(at(call.input(), "offset")).value_or(0));
    }
  } catch (const Error&) {
    return gate::answer_for_failure();
  }
  return answer;
}

Object annotations(const Json& readonly, const Json& destructive, const Json& idempotent) {
  return {{"readonly", readonly}, {"destructive", destructive}, {"idempotent", idempotent}};
}

}  // namespace platen::gateway
