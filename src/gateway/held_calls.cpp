#include "gateway/held_calls.h"

#include <fmt/format.h>

#include "gate/masking.h"
#include "gateway/catalog.h"

namespace platen::gateway {
namespace {

/// Within the SDK's 60 seconds.
constexpr std::chrono::seconds longest_wait{45};

Answer waiting(std::int64_t id) {
  return {.status = 202,
          .message = "Nothing is written yet: a person must approve this in Platen's dashboard.",
          .beside = {{"approval_id", id},
                     {"hint", "Tell the user, then call platen-wait-for-approval with this id."}}};
}

}  // namespace

std::optional<Answer> hold_if_needed(Call& call, const gate::Operation& operation, const Object& input) {
  if (!call.caller().asks_first || operation.effect == Effect::read || call.is_read_only()) {
    return std::nullopt;
  }
  // A GET through a raw route has no preview, and would be sent twice.
  if (operation.effect == Effect::depends && lower(text_of(at(input, "method"))) == "get") {
    return std::nullopt;
  }
  Json dry_run = at(input, "dry_run");
  coerce(Object{{"type", "boolean"}}, dry_run);
  if (!dry_run.is_null() && dry_run != false) return std::nullopt;

  const sites::Site site = call.site().site();
  Call trial(call.services(), call.caller(), site.slug, call.cancelled());
  Object previewed = input;
  previewed["dry_run"] = true;
  Answer preview = gate::Gate::run(trial, operation, std::move(previewed));
  if (!trial.has_change() || trial.change().report().to_approve.empty()) return std::nullopt;
  if (preview.status >= 400) return preview;

  Json shown = input;
  gate::hide_secrets(shown);
  const std::string name = replace_all(operation.name, "/", "-");
  const jobs::Job job = call.services().approvals.hold(
      call.caller(), {.summary = join(trial.change().report().to_approve, "; "),
                      .origin = "mcp",
                      .site_id = site.id,
                      .site_slug = site.slug,
                      .call = {{"ability", operation.name}, {"input", input}, {"siteId", site.id}},
                      .preview = {{"call", name},
                                  {"input", shown},
                                  {"diff", at(preview.beside, "diff")},
                                  {"noUndo", at(preview.beside, "no_undo")}}});
  return waiting(job.id);
}

Object make_held_call(const gate::Services& services, const gate::Caller& caller, const jobs::Job& job) {
  Call call(services, caller, job.site_slug);
  const Answer answer = Catalog(call)
                            .get(text_of(at(job.parameters, "ability")))
                            ->run(call, members_of(at(job.parameters, "input")));
  return {{"status", answer.status},
          {"body", answer.message},
          {"beside", answer.beside},
          {"isBare", answer.form == Answer::Form::bare}};
}

Answer await_held_call(Call& call, std::int64_t id) {
  gate::Approvals& approvals = call.services().approvals;
  if (!approvals.is_of(call.caller(), id)) {
    throw Error(404, fmt::format("You have no held call {}.", id),
                "Use the approval_id of the call's answer.");
  }
  approvals.expire();
  const jobs::Job job = approvals.queue().wait(id, {longest_wait, call.cancelled()});
  if (!job.is_done()) return waiting(id);
  if (job.result.is_null()) {
    throw Error(403, job.error.empty() ? "The call was withdrawn. Nothing was done." : job.error,
                "Tell the user.");
  }
  return {.status = static_cast<int>(integer_of(at(job.result, "status")).value()),
          .message = at(job.result, "body"),
          .beside = members_of(at(job.result, "beside")),
          .form = is_true(at(job.result, "isBare")) ? Answer::Form::bare : Answer::Form::wrapped};
}

}  // namespace platen::gateway
