#include "changes/change.h"

#include <fmt/format.h>

#include "base/log.h"
#include "base/secrets.h"
#include "changes/dependents.h"
#include "changes/diff.h"
#include "changes/guards.h"
#include "changes/item.h"
#include "changes/kept_file.h"
#include "changes/settle.h"
#include "changes/shop_guards.h"
#include "changes/state.h"
#include "changes/verify.h"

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

/// The state that `sent` would leave, as far as that can be told without sending it.
Object expected_state(const Target& target, Object state, const Object& sent) {
  const bool merges = !target.is("global styles") && !target.is("settings");
  for (const auto& [field, value] : sent) {
    if (!state.contains(field) && field != "password") continue;
    Json& present = state[field];
    if (merges && value.is_object() && present.is_structured()) {
      Object merged = members_of(present);
      assign(merged, field == "meta" ? pick(value.get_object(), keys_of(merged)) : value.get_object());
      present = std::move(merged);
    } else {
      present = value;
    }
  }
  return state;
}

}  // namespace

/// One write on its way along the path.
class Change::Writing {
 public:
  Writing(Change& change, Write write)
      : change_(change),
        site_(change.site_),
        journal_(change.journal_),
        write_(std::move(write)),
        request_(write_.request) {
    step_.target = find_target(site_, request_.route);
    step_.action = action_of(target(), request_);
    step_.undoes = write_.undoes;
    if (step_.action == Action::other) step_.target = {&kind_named("other"), request_.route, ""};
  }

  Reply run(bool guards_only) {
    const bool sends = !guards_only && !change_.options_.dry_run;
    if (sends) take_turn();
    Reply current = read(sends);
    if (!current.ok()) return current;
    if (write_.prepare && !write_.prepare(before_, request_)) return current;
    guard(current.body);
    if (guards_only) return current;
    plan(current.body);
    if (!sends) {
      preview();
      return current;
    }
    record();
    return send();
  }

 private:
  const Target& target() const { return step_.target; }
  bool deletes() const { return step_.action == Action::trash || step_.action == Action::remove; }

  /// The fields being written, in the form of a state.
  Object sent() const {
    Object fields = request_.method == "DELETE" ? Object() : request_.body;
    for (const auto& name : keys_of(fields)) {
      if (is_steering(name)) fields.erase(name);
    }
    return plain_fields(*target().kind, std::move(fields));
  }

  void take_turn() {
    const std::string lease =
        site_.site().address.url + " " + (target().is_item() ? target().route() : random_uuid());
    step_.context["lease"] = lease;
    lease_ = journal_.leases().take(lease, turn_patience);
    if (!lease_)
      throw Error(409, fmt::format("Not written: another write to {} is still under way.", target().name()),
                  "Try again.");
  }

  Reply read(bool sends) {
    if (target().is("other")) return {};
    refuse_other_id(target(), request_);
    if (request_.method != "DELETE") {
      // WordPress takes a field from the query as readily as from the body.
      for (const auto& name : keys_of(request_.query)) {
        if (is_steering(name)) continue;
        if (at(request_.body, name).is_null()) request_.body[name] = request_.query[name];
        request_.query.erase(name);
      }
    }
    accepted_ = site_.arguments(target().route(), "POST", keys_of(sent()));
    editable_ = editable_fields(site_, target());
    recorded_ = accepted_ || editable_.empty() ? editable_ : united(editable_, keys_of(sent()));
    if (!target().is_item()) return {};

    if (sends) settle_earlier_writes();
    const bool may_write_content = write_.guards == Guards::partial_edit || request_.body.contains("content");
    Reply reply =
        read_item(site_, target(), recorded_, {}, may_write_content && write_.guards != Guards::undo);
    if (reply.ok()) before_ = state_of(*target().kind, reply.body, recorded_);
    return reply;
  }

  /// This write would hide what an interrupted one did to the item, so that is noted first.
  void settle_earlier_writes() {
    for (Step& earlier : journal_.open_steps(site_.site().id, target())) {
      try {
        settle(site_, journal_, earlier);
      } catch (const Error& error) {
        if (error.status() >= 499) throw;
      }
      journal_.save(earlier);
    }
  }

  Object versioned(const Object& state) const { return editable_.empty() ? state : pick(state, editable_); }

  void guard(const Json& item) {
    if (const std::string& version = change_.options_.if_version; !version.empty()) {
      if (!target().is_item()) {
        throw Error(400,
                    "Not written: if_version applies to one existing item, and this write is not to one.",
                    "Leave if_version out.");
      }
      require_version(target(), versioned(before_), version);
    }
    if (write_.guards == Guards::undo || deletes()) return;
    guard_shop_write(site_, target(), before_, request_.body);
    refuse_builder_content(item, sent());
    if (write_.guards == Guards::all && !change_.options_.replace_all)
      refuse_wipe(*target().kind, before_, sent());
  }

  /// Fills in the step with all that an undo will need, and with what it will not be able to do.
  void plan(const Json& item) {
    const Object meant = hide_passwords(sent());
    if (step_.action == Action::other) {
      // Its data is not recorded, since nothing tells which of it is secret.
      step_.context["method"] = request_.method;
      gaps_.emplace_back("Platen cannot read back what this route does, so it cannot undo it.");
    } else if (step_.action == Action::create) {
      step_.after = recorded_.empty() ? meant : pick(meant, recorded_);
      if (write_.replaces) step_.context["replaces"] = *write_.replaces;
    } else if (step_.action == Action::remove) {
      step_.before = before_;
      if (holds_hidden(before_))
        gaps_.emplace_back(
            "Its password is not recorded, so undo brings it back without one, and unpublished.");
    } else {
      step_.after = step_.action == Action::trash ? Object{{"status", "trash"}}
                                                  : pick(meant, united(keys_of(before_), {"password"}));
      step_.before = pick(before_, united(keys_of(step_.after), {"status", "slug", "date", "date_gmt"}));
      if (replaces_password(meant))
        gaps_.emplace_back("Passwords are not recorded, so undo cannot put the earlier one back.");
    }
    if (target().is("order") && !deletes() &&
        (meant.contains("set_paid") ||
         !contains({"", "pending", text_of(at(before_, "status"))}, text_of(at(meant, "status"))))) {
      gaps_.emplace_back(
          "Undo restores the order's fields, but cannot recall the e-mails that WooCommerce sends for a new "
          "status.");
    }
    if (deletes()) plan_deletion(item);
    step_.title = target().is("settings") ? "" : title_of(before_.empty() ? meant : before_);
    step_.no_undo = join(gaps_, " ");
  }

  bool replaces_password(const Object& meant) const {
    if (target().is("user") && meant.contains("password")) return true;
    return std::ranges::any_of(meant, [&](const auto& field) {
      const Json& earlier = at(before_, field.key());
      return holds_hidden(field.value().is_object()
                              ? pick(members_of(earlier), keys_of(field.value().get_object()))
                              : earlier);
    });
  }

  void plan_deletion(const Json& item) {
    Dependents found = find_dependents(site_, target(), item, request_, step_.action == Action::remove);
    if (write_.only_if_unused && found.count > 0) {
      throw Error(409,
                  fmt::format("Not undone: {} other item(s) have come to depend on {}.", found.count,
                              target().name()),
                  "Undo those changes first, or pass force: true.");
    }
    gaps_ = united(gaps_, found.gaps);
    step_.context["links"] = std::move(found.links);
    step_.context["children"] = std::move(found.children);
    if (!target().is("media")) return;
    KeptFile kept = keep_file(site_, item, journal_.max_file_bytes());
    if (!kept.why_not.empty()) gaps_.push_back(kept.why_not);
    step_.context["file"] = Object{{"name", kept.file.name}, {"mime_type", kept.file.mime_type}};
    file_ = std::move(kept.file.bytes);
  }

  void preview() {
    const Object meant = step_.action == Action::trash ? step_.after : sent();
    Object expected = meant;
    if (target().is_item())
      expected = step_.action == Action::remove ? Object() : expected_state(target(), before_, meant);
    if (step_.action == Action::create && accepted_) expected = pick(meant, keys_of(*accepted_));
    if (!deletes() && !target().is("other")) verify(expected);
    if (request_.file)
      expected["file"] = fmt::format("{} ({} bytes)", request_.file->name, request_.file->bytes.size());

    Report& report = change_.report_;
    for (Json& line : diff_of(before_, hide_passwords(expected), write_.label))
      report.diff.push_back(std::move(line));
    report.no_undo = united(report.no_undo, gaps_);
    if (target().is_item()) report.version = version_of(versioned(before_));
  }

  void record() {
    if (step_.action == Action::create) step_.context["known"] = known_ids(site_, target());
    step_.change_id = change_.report_.change_id;
    const Entry entry{.site_id = site_.site().id,
                      .actor = change_.actor_,
                      .user_id = site_.account()->id,
                      .ability = change_.ability_};
    try {
      journal_.begin(entry, step_, file_);
    } catch (const Error& error) {
      throw Error(error.status(),
                  fmt::format("Not written, because the journal could not record it. {}", error.what()),
                  error.hint());
    }
    change_.report_.change_id = step_.change_id;
  }

  Reply send() {
    if (!deletes() && !target().is("other")) {
      request_.body.erase("_fields");
      request_.query["_fields"] =
          fields_parameter(target(), recorded_, united(write_.reply_fields, unread_fields()), false);
    }
    Reply reply;
    try {
      reply = site_.send(request_);
    } catch (const Error& error) {
      if (!wordpress::Client::may_have_run(error)) {
        drop();
        throw;
      }
      change_.report_.no_undo = united(change_.report_.no_undo, gaps_);
      throw Error(error.status(), fmt::format("{} The outcome of the write is unknown.", error.what()),
                  fmt::format("Do not send it again yet: platen-list-changes with id {} checks the site. {}",
                              step_.change_id, error.hint()))
          .with("outcome", "unknown");
    }
    if (reply.ok() && !deletes() && (target().is("other") || reply.body.is_object())) {
      conclude(reply.body);
    } else {
      look_again(reply);
    }
    return reply;
  }

  /// Fields that are sent but are no part of the state. The reply is asked for them, to verify them.
  Strings unread_fields() const {
    Strings fields = keys_of(sent());
    std::erase_if(fields, [&](const auto& field) { return contains(recorded_, field) || field == "*"; });
    return fields;
  }

  void conclude(const Json& item) {
    step_.outcome = Outcome::written;
    if (target().is("other")) {
      site_.forget();  // It may have been a change of plugins.
      // Only a reply that is an item can be compared with what was sent.
      if (!at(item, "id").is_null() || !at(item, "plugin").is_null())
        verify(plain_fields(*target().kind, item.get_object()));
    } else {
      const Object after = state_of(*target().kind, item, recorded_);
      verify(plain_fields(*target().kind, item.get_object()));
      change_.report_.version = version_of(versioned(after));
      if (step_.action == Action::create) {
        step_.target.item = text_of(at(item, "id"));
        step_.title = title_of(after);
        step_.after = after;
      } else {
        step_.conclude(before_, after, Object(step_.after));
        if (step_.after.contains("source")) step_.context["customised"] = version_of(after);
        report_side_effects();
      }
      if (target().is("user")) site_.forget();
    }
    save();
  }

  /// WordPress saves a whole item, and may take something away from a field that was not sent.
  void report_side_effects() {
    if (write_.guards == Guards::undo || target().is("menu item") || target().is("template")) return;
    Object untouched = pick(step_.before, {"content", "excerpt", "title", "description", "sale_price"});
    for (const auto& field : request_.body) untouched.erase(field.key());
    add_not_applied(find_not_applied(*target().kind, untouched, step_.after, std::nullopt),
                    "Changed, though it was not sent. ");
  }

  /// Asks the site itself what happened. WordPress can fail after it has written a part, and the reply to a
  /// deletion shows the item as it was.
  void look_again(Reply& reply) {
    try {
      // Parameters are checked before anything is run.
      const bool never_ran = !at(reply.body, "data", "params").is_null() || reply.code() == "term_exists";
      if (never_ran || (target().is("other") && reply.status < 500)) {
        step_.outcome = Outcome::not_written;
      } else {
        settle(site_, journal_, step_);
      }
      if (step_.outcome == Outcome::written && step_.context.contains("links"))
        note_default_term(site_, step_.context["links"].as_array());
    } catch (const Error& error) {
      log_warning(fmt::format("Cannot read back change {}: {}", step_.change_id, error.what()));
    }
    // A creation or a password that WordPress refused leaves nothing to tell by, and the refusal is believed.
    const bool refused = reply.status >= 400 && reply.status < 500;
    if (step_.outcome == Outcome::not_written || (step_.outcome == Outcome::unknown && refused)) {
      drop();
      if (reply.ok())
        throw Error(502,
                    fmt::format("WordPress answered with success, but {} is as it was.", target().name()),
                    "A plugin or a cache may be in the way.");
      return;
    }
    save();
    if (!reply.ok()) {
      const char* what = step_.outcome == Outcome::written ? "It was written in part or in full all the same"
                                                           : "It may have been written all the same";
      throw Error(reply.status, reply.error().what(),
                  fmt::format("{}: see platen-list-changes with id {}. {}", what, step_.change_id,
                              reply.error().hint()))
          .with("message", reply.body);
    }
    if (step_.action == Action::trash && reply.body.is_object()) reply.body.get_object()["status"] = "trash";
    if (target().is("user")) site_.forget();
  }

  void verify(const Object& stored) {
    if (write_.verify) add_not_applied(find_not_applied(*target().kind, sent(), stored, accepted_));
  }

  void add_not_applied(const Array& found, const std::string& preamble = {}) {
    for (const Json& entry : found) {
      change_.report_.not_applied.emplace_back(Object{{"path", write_.label + text_of(at(entry, "path"))},
                                                      {"reason", preamble + text_of(at(entry, "reason"))}});
    }
  }

  // If either of these fails, the step stays unknown and is settled when next looked at.

  void save() {
    change_.report_.no_undo = united(change_.report_.no_undo, gaps_);
    try {
      journal_.save(step_);
    } catch (const Error& error) {
      log_warning(error.what());
    }
  }

  void drop() {
    try {
      if (journal_.drop(step_)) change_.report_.change_id = 0;
    } catch (const Error& error) {
      log_warning(error.what());
    }
  }

  Change& change_;
  sites::Connection& site_;
  Journal& journal_;
  Write write_;
  wordpress::Request& request_;
  store::Leases::Held lease_;
  Step step_;
  std::optional<Object> accepted_;  ///< The route's parameters, if the index has them.
  Strings editable_;                ///< What a version is made from.
  Strings recorded_;                ///< The same, and without an index whatever else is sent.
  Object before_;
  Strings gaps_;
  std::string file_;
};

Reply Change::write(Write write) {
  return Writing(*this, std::move(write)).run(false);
}

void Change::check(Write write) {
  Writing(*this, std::move(write)).run(true);
}

Object Change::describe() const {
  Object keys;
  if (report_.change_id != 0) keys["change_id"] = report_.change_id;
  if (!report_.version.empty()) keys["version"] = report_.version;
  if (!report_.not_applied.empty()) keys["not_applied"] = report_.not_applied;
  if (!report_.no_undo.empty()) keys["no_undo"] = join(report_.no_undo, " ");
  return keys;
}

}  // namespace platen::changes
