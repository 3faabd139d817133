#include "changes/sending.h"

#include <fmt/format.h>

#include "base/log.h"
#include "changes/dependents.h"
#include "changes/item.h"
#include "changes/settle.h"
#include "changes/state.h"
#include "changes/verify.h"

namespace platen::changes {
namespace {

using wordpress::Reply;

/// Closes a step in the journal. If that fails the step stays unknown, and is settled when next looked at.
void close(Change& change, const Draft& draft) {
  const bool happened = draft.step.outcome != Outcome::not_written;
  if (happened) change.report().no_undo = united(change.report().no_undo, draft.gaps);
  // Plugins, themes and roles decide what the site offers.
  if (happened && (draft.target().is("other") || draft.target().is("user"))) change.site().forget();
  try {
    if (happened) {
      change.journal().save(draft.step);
    } else if (change.journal().drop(draft.step)) {
      change.report().change_id = 0;
    }
  } catch (const Error& error) {
    log_warning(error.what());
  }
}

Reply transmit(Change& change, Draft& draft) {
  wordpress::Request& request = draft.write.request;
  if (draft.step.action == Action::create || draft.step.action == Action::update) {
    // The reply is the new state, and shows any other field that was sent.
    Strings more = keys_of(draft.sent());
    std::erase_if(more, [&](const auto& field) { return contains(draft.recorded, field) || field == "*"; });
    request.body.erase("_fields");
    request.query["_fields"] =
        fields_parameter(draft.target(), draft.recorded, united(draft.write.reply_fields, more), false);
  }
  try {
    return change.site().send(request);
  } catch (const Error& error) {
    const bool may_have_run = wordpress::Client::may_have_run(error);
    if (!may_have_run) draft.step.outcome = Outcome::not_written;
    close(change, draft);
    if (!may_have_run) throw;
    const std::string check =
        draft.target().is("other")
            ? "read what it would have changed first"
            : fmt::format("platen-list-changes with id {} checks the site", draft.step.change_id);
    throw Error(error.status(), fmt::format("{} The outcome of the write is unknown.", error.what()),
                fmt::format("Do not send it again yet: {}.", check))
        .with("outcome", "unknown");
  }
}

/// WordPress saves a whole item, and may take something away from a field that was not sent.
void report_side_effects(const Draft& draft, Report& report) {
  if (draft.write.guards == Guards::undo || draft.target().is("menu item") || draft.target().is("template")) {
    return;
  }
  Object untouched = pick(draft.step.before, {"content", "excerpt", "title", "description", "sale_price"});
  for (const auto& field : draft.write.request.body) untouched.erase(field.key());
  for (const Json& entry :
       find_not_applied(*draft.target().kind, untouched, draft.step.after, std::nullopt)) {
    report.add_not_applied(draft.write.label + text_of(at(entry, "path")),
                           "Changed, though it was not sent. " + text_of(at(entry, "reason")));
  }
}

/// Takes the item in a successful reply as the new state.
void conclude(Draft& draft, const Object& item, Report& report) {
  Step& step = draft.step;
  step.outcome = Outcome::written;
  // Of an unknown route's replies, only one that is an item can be compared with what was sent.
  if (step.action != Action::other || item.contains("id") || item.contains("plugin")) {
    draft.verify(plain_fields(*step.target.kind, item), report);
  }
  if (step.action == Action::other) return;

  const Object after = state_of(*step.target.kind, item, draft.recorded);
  report.version = version_of(draft.versioned(after));
  if (step.action == Action::create) {
    step.target.item = text_of(at(item, "id"));
    step.title = title_of(after);
    step.after = after;
    return;
  }
  step.conclude(draft.before, after, Object(step.after));
  if (step.after.contains("source")) step.context["customised"] = version_of(after);
  report_side_effects(draft, report);
}

/// Asks the site itself what happened. WordPress can fail after it has written a part, and the reply to a
/// deletion shows the item as it was.
void look_again(Change& change, Step& step, const Reply& reply) {
  // Parameters are checked before anything is run.
  const bool never_ran = !at(reply.body, "data", "params").is_null() || reply.code() == "term_exists";
  try {
    if (!never_ran) settle(change.site(), change.journal(), step);
    if (step.outcome == Outcome::written && step.context.contains("links")) {
      note_default_term(change.site(), step.context["links"].as_array());
    }
  } catch (const Error& error) {
    log_warning(fmt::format("Cannot read back change {}: {}", step.change_id, error.what()));
  }
  // Where the site tells nothing either way, a refusal is believed.
  if (step.outcome == Outcome::unknown && !reply.ok() && reply.status < 500) {
    step.outcome = Outcome::not_written;
  }
}

}  // namespace

Reply send_recorded(Change& change, Draft& draft) {
  Reply reply = transmit(change, draft);
  const Step& step = draft.step;
  const bool shows_item =
      !at(reply.body, "id").is_null() || (step.target.is("settings") && reply.body.is_object());
  if (reply.ok() && !draft.deletes() && (shows_item || step.action == Action::other)) {
    conclude(draft, members_of(reply.body), change.report());
  } else {
    look_again(change, draft.step, reply);
  }
  close(change, draft);

  if (reply.ok() && step.outcome == Outcome::not_written) {
    throw Error(502, fmt::format("WordPress answered with success, but {} is as it was.", step.target.name()),
                "A plugin or a cache may be in the way.");
  }
  if (!reply.ok() && step.outcome != Outcome::not_written) {
    const char* what = step.outcome == Outcome::written ? "It was written in part or in full all the same"
                                                        : "It may have been written all the same";
    const Error failure = reply.error();
    throw Error(
        reply.status, failure.what(),
        fmt::format("{}: see platen-list-changes with id {}. {}", what, step.change_id, failure.hint()))
        .with("message", reply.body);
  }
  // WooCommerce replies with the status that the item had.
  if (step.action == Action::trash && shows_item) reply.body.get_object()["status"] = "trash";
  return reply;
}

}  // namespace platen::changes
