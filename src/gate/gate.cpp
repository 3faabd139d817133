#include "gate/gate.h"

#include <fmt/format.h>

#include "base/log.h"
#include "base/pattern.h"
#include "gate/masking.h"

namespace platen::gate {
namespace {

changes::Options take_options(const Operation& operation, Object& input) {
  static const Schema schema({{"properties", write_options()}});
  Object given = pick(input, keys_of(write_options()));
  for (const auto& option : given) input.erase(option.key());
  if (const auto reason = schema.conform(given)) throw Refusal::invalid_input(operation.name, *reason);
  refuse_stray_options(input, "Spell it dry_run, if_version or replace_all.");
  return {is_true(at(given, "dry_run")), text_of(at(given, "if_version")), is_true(at(given, "replace_all"))};
}

Answer answer_for(const Error& error) {
  Answer answer{.status = error.status(), .message = Json(error.what()), .beside = error.details()};
  if (Json* message = answer.beside.if_contains("message")) answer.message = std::move(*message);
  answer.beside.erase("message");
  answer.beside["hint"] =
      error.hint().empty() ? "Correct what the message names, and try again." : error.hint();
  return answer;
}

}  // namespace

Answer Gate::run(Call& call, const Operation& operation, Object input) {
  Answer answer;
  try {
    call.operation_ = operation.name;
    const bool writes = operation.effect != Effect::read && operation.effect != Effect::depends;
    if (writes && call.is_read_only()) call.change();  // Which refuses.
    if (!operation.capability.empty() && !call.site().can(operation.capability)) {
      throw Refusal::no_permission(
          operation.name, fmt::format("The WordPress user lacks the {} capability.", operation.capability));
    }
    if (operation.effect != Effect::read) call.options_ = take_options(operation, input);
    if (const auto reason = operation.schema ? operation.schema->conform(input) : std::nullopt) {
      throw Refusal::invalid_input(operation.name, *reason);
    }
    call.input_ = std::move(input);

    answer = operation.handler(call);
    if (call.change_ && call.options_.dry_run && answer.status < 400) {
      Object preview{{"dry_run", true}, {"diff", call.change_->report().diff}};
      assign(preview, pick(members_of(answer.message), {"skipped"}));
      answer = {.message = "Nothing was written.", .beside = std::move(preview)};
    }
  } catch (...) {
    answer = answer_for_failure();
  }
  if (call.change_) assign(answer.beside, call.change_->report().describe());
  if (call.is_read_only() && operation.masked && answer.status < 400 && answer.form != Answer::Form::image) {
    mask(answer.message);
  }
  return answer;
}

Answer answer_for_failure() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    Answer answer = answer_for(refusal);
    answer.form = Answer::Form::refusal;
    return answer;
  } catch (const Error& error) {
    return answer_for(error);
  } catch (const std::exception& fault) {
    log_error(fmt::format("A call failed: {}", fault.what()));
    return answer_for(
        Error(500, "Ability execution failed.", "This is a fault in Platen; its log has the cause."));
  }
}

const Object& write_options() {
  static const Object options = parse_json(R"({
    "dry_run": {"type": "boolean", "description": "Preview the diff; write nothing."},
    "if_version": {"type": "string", "description": "Write only if the item still has this version."},
    "replace_all": {"type": "boolean", "description": "Confirm replacing long content with much less."}
  })")
                                    .as_object();
  return options;
}

void refuse_stray_options(const Object& fields, const std::string& where_they_belong) {
  static const Pattern option("dry.?run|if.?version");
  for (const auto& field : fields) {
    if (!option.matches(field.key()) || field.value().is_null()) continue;
    throw Error(400, fmt::format("Not run: {} would have been ignored there.", std::string_view(field.key())),
                where_they_belong);
  }
}

}  // namespace platen::gate
