#include "changes/step_undo.h"

#include <fmt/format.h>

#include "changes/dependents.h"
#include "changes/diff.h"
#include "changes/item.h"
#include "changes/state.h"

namespace platen::changes {
namespace {

using wordpress::Request;

Write write_to(const std::string& method, const Target& item) {
  return {.request = {.method = method, .route = item.route()},
          .guards = Guards::undo,
          .label = item.name() + ": "};
}

}  // namespace

StepUndo::StepUndo(Change& change, const Step& step, bool force, Array& restored)
    : change_(change),
      step_(step),
      force_(force),
      restored_(restored),
      present_id_([&](const std::string& family, std::int64_t id) {
        return change.journal().present_id(step, family, id);
      }) {}

std::string StepUndo::obstacle() const {
  if (step_.outcome == Outcome::not_written) return "It never reached the site.";
  if (step_.outcome == Outcome::unknown && step_.action != Action::update) {
    return trim("Its outcome is unknown. " + step_.no_undo);
  }
  const bool only_passwords = std::ranges::all_of(step_.after, [&](const auto& field) {
    return field.key() == "password" && at(step_.before, "password") != "";
  });
  const bool lost =
      step_.action == Action::other || (step_.action == Action::update && only_passwords) ||
      (step_.action == Action::remove && step_.target.is("media") && change_.journal().file(step_).empty());
  return lost ? step_.no_undo : "";
}

void StepUndo::check() const {
  if (step_.action == Action::remove) return;
  const Report reported = change_.report();
  change_.check(step_.action == Action::create ? deletion() : reversal());
  if (!change_.options().dry_run) change_.report() = reported;
}

void StepUndo::preview() const {
  std::ranges::move(diff_of(step_.after, step_.touched_before(), target().name() + ": "),
                    std::back_inserter(change_.report().diff));
}

void StepUndo::run() const {
  if (step_.action == Action::remove) return recreate(step_.target, step_.before, step_.id);
  if (release_template()) return;

  const bool created = step_.action == Action::create;
  Write write = created ? deletion() : reversal();
  if (created && step_.target.is("order")) release_stock(write);
  const auto reply = change_.write(std::move(write));
  if (is_missing(reply) && !created) {
    throw Error(
        409,
        fmt::format("Not undone: {} has been deleted since change {}.", target().name(), step_.change_id),
        "Undo its deletion first.");
  }
  if (!reply.ok() && !is_missing(reply)) throw reply.error();
  // "trash" is a status that only a DELETE can set.
  if (at(step_.touched_before(), "status") == "trash" && at(reply.body, "status") != "trash") {
    Write trashing = write_to("DELETE", target());
    trashing.undoes = step_.id;
    change_.write(std::move(trashing)).value();
  }
}

void StepUndo::mend_dependents() const {
  Array waiting = items_of(at(step_.context, "children"));
  while (!waiting.empty()) {
    // Parents come first, so that their children can name them.
    auto* child = std::ranges::find_if(waiting, [&](const Json& one) {
      return std::ranges::none_of(waiting, [&](const Json& other) {
        return at(other, "item") == Json(text_of(at(one, "was", "parent")));
      });
    });
    if (child == waiting.end()) child = waiting.begin();
    mend_child(*child);
    waiting.erase(child);
  }
  for (const Json& link : items_of(at(step_.context, "links"))) mend_link(link);
}

void StepUndo::refuse_conflicts(const Strings& paths) const {
  if (force_ || paths.empty()) return;
  throw Error(409,
              fmt::format("Not undone: {} of {} has been changed since change {}.", join(paths, ", "),
                          target().name(), step_.change_id),
              "Undo the later change first, or pass force: true to overwrite it.")
      .with("conflicts", array_of(paths));
}

/// The write that takes back a creation.
Write StepUndo::deletion() const {
  Write write = write_to("DELETE", target());
  write.undoes = step_.id;
  write.only_if_unused = !force_;
  write.request.query["force"] = true;
  // What a user has written meanwhile goes to the user who undoes, and is never deleted.
  if (step_.target.is("user")) write.request.query["reassign"] = change_.site().account()->id;
  write.prepare = [this](const Object& current, Request&) {
    refuse_conflicts(edited_since(present(*step_.target.kind, step_.after), hide_passwords(current)));
    return true;
  };
  return write;
}

/// The write that takes back an update or a trashing.
Write StepUndo::reversal() const {
  Write write = write_to("POST", target());
  write.undoes = step_.id;
  write.prepare = [this](const Object& current, Request& request) {
    const Kind& kind = *step_.target.kind;
    auto [wanted, conflicts] =
        revert(present(kind, step_.before), present(kind, step_.after), hide_passwords(current));
    refuse_conflicts(conflicts);
    wanted.erase("source");
    if (at(wanted, "status") == "trash") {
      for (const char* field : {"status", "slug"}) wanted.erase(field);
    }
    const bool lost_password = holds_hidden(at(step_.before, "password")) && at(current, "password") == "";
    if (lost_password && !wanted.empty() &&
        contains({"publish", "future"},
                 text_of(at(wanted.contains("status") ? wanted : current, "status")))) {
      wanted["status"] = "draft";
      change_.report().add_not_applied(target().name() + ": status",
                                       "It is now a draft, since its password cannot be put back.");
    }
    for (auto& field : wanted) reveal(field.value(), at(current, field.key()));
    request.body = body_for(kind, wanted, current);
    return !wanted.empty();
  };
  return write;
}

/// Gives a template back to its theme, if this step made it a custom one and it is still as the step left it.
bool StepUndo::release_template() const {
  if (!step_.context.contains("customised")) return false;
  bool untouched = false;
  Write write = write_to("DELETE", target());
  write.request.query["force"] = true;
  write.undoes = step_.id;
  write.prepare = [&](const Object& current, Request&) {
    return untouched = text_of(at(step_.context, "customised")) == version_of(hide_passwords(current));
  };
  return change_.write(std::move(write)).ok() && untouched;
}

/// Deleting an order does not give back the stock that it took. Making it pending does, and sends no mail.
void StepUndo::release_stock(Write& deletion) const {
  Write write = write_to("POST", target());
  write.request.body["status"] = "pending";
  // The check for later edits moves to this write, which is about to make one.
  write.prepare = [refuse_edited = std::exchange(deletion.prepare, nullptr)](const Object& current,
                                                                             Request& request) {
    return refuse_edited(current, request) &&
           contains({"on-hold", "processing", "completed"}, text_of(at(current, "status")));
  };
  if (const auto reply = change_.write(std::move(write)); !reply.ok() && !is_missing(reply)) {
    throw reply.error();
  }
}

void StepUndo::recreate(const Target& gone, const Object& state, std::optional<std::int64_t> undoes) const {
  const Kind& kind = *gone.kind;
  Target place = present(gone);
  const auto old_id = parse_integer(place.item);
  // Deleting a customised template leaves the theme's own in its place.
  const auto remains =
      gone.is("template") ? read_item(change_.site(), gone, kind.editable) : wordpress::Reply{.status = 404};
  if (at(remains.body, "source") == "custom") refuse_conflicts({"content"});
  if (!remains.ok()) place.item.clear();

  Write write = write_to("POST", place);
  write.label = gone.name() + ": ";
  write.undoes = undoes;
  write.replaces = old_id;
  write.request.body = body_for(kind, fields_to_recreate(kind, present(kind, state)), {});
  if (gone.is("media")) {
    const Json& file = at(step_.context, "file");
    write.request.file = {text_of(at(file, "name")), text_of(at(file, "mime_type")),
                          change_.journal().file(step_)};
  }
  const Json item = change_.write(std::move(write)).value();
  place.item = text_of(at(item, "id"));
  if (at(item, "type") == "page") {
    // Some menus take every new page. Its own menu items come back as they were.
    const Dependents found = find_dependents(change_.site(), place, item, {}, true);
    for (const Json& added : found.children) {
      Write removal = write_to("DELETE", target_of_dependent(added));
      removal.request.query["force"] = true;
      change_.write(std::move(removal));
    }
  }
  if (at(state, "status") == "trash") change_.write(write_to("DELETE", place)).value();
  if (old_id) {
    restored_.emplace_back(Object{{"kind", kind.name}, {"old_id", *old_id}, {"new_id", at(item, "id")}});
  }
}

void StepUndo::mend_child(const Json& child) const {
  const Target gone = target_of_dependent(child);
  if (!is_missing(read_item(change_.site(), present(gone), {"id"}))) return;
  try {
    recreate(gone, members_of(at(child, "was")), std::nullopt);
  } catch (const Error& error) {
    if (error.status() >= 499) throw;
    change_.report().add_not_applied(gone.name(), std::string("Not brought back. ") + error.what());
  }
}

void StepUndo::mend_link(const Json& link) const {
  const Target holder = present(target_of_dependent(link));
  const Object& was = members_of(at(link, "was"));
  Write write = write_to("POST", holder);
  const std::string label = write.label;
  write.prepare = [&](const Object& current, Request& request) {
    const auto [wanted, conflicts] =
        relink(present(*holder.kind, was), was, present(*holder.kind, members_of(at(link, "left"))), current);
    for (const auto& field : conflicts) {
      change_.report().add_not_applied(label + field, "Left alone, since it has been changed meanwhile.");
    }
    request.body = body_for(*holder.kind, wanted, current);
    return !wanted.empty();
  };
  const auto reply = change_.write(std::move(write));
  if (!reply.ok() && !is_missing(reply)) {
    change_.report().add_not_applied(label + keys_of(was).front(), reply.error().what());
  }
}

}  // namespace platen::changes
