#include "changes/change.h"

#include <fmt/format.h>

#include "base/secrets.h"
#include "changes/guards.h"
#include "changes/item.h"
#include "changes/plan.h"
#include "changes/risk.h"
#include "changes/sending.h"
#include "changes/settle.h"
#include "changes/shop_guards.h"
#include "changes/state.h"

namespace platen::changes {
namespace {

using wordpress::Reply;

constexpr std::chrono::seconds turn_patience{30};

Action action_of(const Target& target, const wordpress::Request& request) {
  if (target.is("other")) return Action::other;
  if (!target.is_item()) return request.method == "POST" ? Action::create : Action::other;
  if (request.method != "DELETE") return Action::update;
  const bool forced = !contains({"", "0", "false"}, lower(text_of(request.parameter("force"))));
  return forced || !target.kind->has_trash ? Action::remove : Action::trash;
}

Draft draft_of(sites::Connection& site, Write write) {
  Draft draft{.write = std::move(write)};
  wordpress::Request& request = draft.write.request;
  Step& step = draft.step;
  step.undoes = draft.write.undoes;
  step.target = find_target(site, request.route);
  step.action = action_of(step.target, request);
  if (step.action == Action::other) {
    step.target = {&kind_named("other"), request.route, ""};
    return draft;
  }
  refuse_other_id(step.target, request);
  // WordPress takes a field from the query as readily as from the body.
  for (const auto& name : draft.deletes() ? Strings() : keys_of(request.query)) {
    if (is_steering(name)) continue;
    if (at(request.body, name).is_null()) request.body[name] = request.query[name];
    request.query.erase(name);
  }
  draft.accepted = site.arguments(step.target.route(), "POST", keys_of(draft.sent()));
  draft.editable = editable_fields(site, step.target);
  draft.recorded = draft.accepted || draft.editable.empty() ? draft.editable
                                                            : united(draft.editable, keys_of(draft.sent()));
  return draft;
}

/// Waits until no other thread or process is writing the item.
store::Leases::Held take_turn(Change& change, Step& step) {
  const Target& target = step.target;
  // One item can be at several routes, as a product is.
  const std::string item =
      target.kind->family.empty() ? target.route() : target.kind->family + " " + target.item;
  const std::string name = change.site().site().address.url + " " + (target.is_item() ? item : random_uuid());
  auto lease = change.journal().leases().take(name, turn_patience);
  if (!lease) {
    throw Error(409, fmt::format("Not written: another write to {} is still under way.", target.name()),
                "Try again.");
  }
  step.context["lease"] = name;
  if (target.is_item()) settle_open_steps(change.site(), change.journal(), target);
  return lease;
}

Reply read(sites::Connection& site, Draft& draft) {
  if (!draft.target().is_item()) return {};
  const Write& write = draft.write;
  const bool may_be_built = write.guards == Guards::partial_edit ||
                            (write.guards == Guards::all && write.request.body.contains("content"));
  Reply reply = read_item(site, draft.target(), draft.recorded, {}, may_be_built);
  if (reply.ok()) {
    draft.item = reply.body;
    draft.before = state_of(*draft.target().kind, draft.item, draft.recorded);
  }
  return reply;
}

/// Sends again the fields that WordPress resets when an update leaves them out: it empties a menu's
/// description, and puts the caller's address and browser on a comment.
void keep_fragile_fields(Draft& draft) {
  if (draft.step.action != Action::update) return;
  Strings fragile;
  if (draft.target().is("menu")) fragile = {"description"};
  if (draft.target().is("comment")) fragile = {"author_ip", "author_user_agent"};
  for (const auto& [field, value] : pick(draft.before, fragile)) {
    if (!is_blank(value)) draft.write.request.body.emplace(field, value);
  }
}

/// Returns false if there turns out to be nothing to write.
bool guard(Change& change, Draft& draft) {
  Write& write = draft.write;
  if (const std::string& version = change.options().if_version; !version.empty()) {
    require_version(draft.target(), draft.versioned(draft.before), version);
  }
  if (write.prepare &&
      !write.prepare(open_state_of(*draft.target().kind, draft.item, draft.recorded), write.request)) {
    return false;
  }
  keep_fragile_fields(draft);
  if (write.guards == Guards::undo || draft.deletes()) return true;
  guard_shop_write(change.site(), draft.target(), draft.before, write.request.body);
  const Object sent = draft.sent();
  refuse_builder_content(draft.item, sent);
  if (write.guards == Guards::all && !change.options().replace_all) {
    refuse_wipe(*draft.target().kind, draft.before, sent);
  }
  return true;
}

void record(Change& change, Draft& draft, const Entry& entry) {
  Step& step = draft.step;
  if (step.action == Action::create) step.context["known"] = known_ids(change.site(), step.target);
  step.change_id = change.report().change_id;
  try {
    change.journal().begin(entry, step, draft.file);
  } catch (const Error& error) {
    throw Error(error.status(),
                fmt::format("Not written, because the journal could not record it. {}", error.what()),
                error.hint());
  }
  change.report().change_id = step.change_id;
}

}  // namespace

Reply Change::write(Write write) {
  if (!options_.dry_run) journal_.require_open();
  Draft draft = draft_of(site_, std::move(write));
  const auto turn = options_.dry_run ? nullptr : take_turn(*this, draft.step);
  Reply current = read(site_, draft);
  if (!current.ok() || !guard(*this, draft)) return current;
  plan(site_, draft, journal_.max_file_bytes());
  if (options_.asks_first && needs_approval(draft, options_)) {
    if (!options_.dry_run) {
      throw Error(403, fmt::format("Not written: {} needs a person's approval.", summary_of(draft.step)),
                  "Make that write in a call of its own.");
    }
    report_.to_approve.push_back(summary_of(draft.step));
  }
  if (options_.dry_run) {
    preview(draft, report_);
    return current;
  }
  record(*this, draft,
         {.site_id = site_.site().id, .actor = actor_, .user_id = site_.account()->id, .ability = ability_});
  return send_recorded(*this, draft);
}

void Change::check(Write write) {
  Draft draft = draft_of(site_, std::move(write));
  if (read(site_, draft).ok()) guard(*this, draft);
}

void Report::add_not_applied(const std::string& path, const std::string& reason) {
  not_applied.emplace_back(Object{{"path", path}, {"reason", reason}});
}

Object Report::describe() const {
  Object keys;
  if (change_id != 0) keys["change_id"] = change_id;
  if (!version.empty()) keys["version"] = version;
  if (!not_applied.empty()) keys["not_applied"] = not_applied;
  if (!no_undo.empty()) keys["no_undo"] = join(no_undo, " ");
  return keys;
}

}  // namespace platen::changes
