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
  if (step_.outcome == Outcome::unknown && step_.action != Action::update)
    return trim("Its outcome is unknown. " + step_.no_undo);
  const bool only_passwords = std::ranges::all_of(step_.after, [&](const auto& field) {
    return field.key() == "password" && at(step_.before, "password") != "";
  });
  const bool lost =
      step_.action == Action::other || (step_.action == Action::update && only_passwords) ||
      (step_.action == Action::remove && step_.target.is("media") && change_.journal().file(step_).empty());
  return lost ? step_.no_undo : "";
}

void StepUndo::check() const {
  if (step_.action != Action::remove) change_.check(step_.action == Action::create ? deletion() : reversal());
}

void StepUndo::preview() const {
  std::ranges::move(diff_of(step_.after, step_.touched_before(), target().name() + ": "),
                    std::back_inserter(change_.report().diff));
}

void StepUndo::run() const {
  if (step_.action == Action::remove) return recreate(step_.target, step_.before, step_.id);
  if (release_template()) return;

  const bool created = step_.action == Action::create;
  const auto reply = change_.write(created ? deletion() : reversal());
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
  for (const Json& child : items_of(at(step_.context, "children"))) {
    const Target gone = target_of_dependent(child);
    if (with_present_ids(gone, present_id_).item == gone.item)
      recreate(gone, members_of(at(child, "was")), std::nullopt);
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
    refuse_conflicts(edited_since(present(*step_.target.kind, step_.after), current));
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
    auto [wanted, conflicts] = revert(present(kind, step_.before), present(kind, step_.after), current);
    refuse_conflicts(conflicts);
    wanted.erase("source");
    if (at(wanted, "status") == "trash") {
      for (const char* field : {"status", "slug"}) wanted.erase(field);
    }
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
    return untouched = text_of(at(step_.context, "customised")) == version_of(current);
  };
  return change_.write(std::move(write)).ok() && untouched;
}

void StepUndo::recreate(const Target& gone, const Object& state, std::optional<std::int64_t> undoes) const {
  const Kind& kind = *gone.kind;
  Target place = with_present_ids(gone, present_id_);
  // Deleting a customised template leaves the theme's own in its place.
  const auto remains =
      gone.is("template") ? read_item(change_.site(), gone, kind.editable) : wordpress::Reply{.status = 404};
  if (at(remains.body, "source") == "custom") refuse_conflicts({"content"});
  if (!remains.ok()) place.item.clear();

  Write write = write_to("POST", place);
  write.label = gone.name() + ": ";
  write.undoes = undoes;
  write.replaces = parse_integer(gone.item);
  write.request.body = body_for(kind, fields_to_recreate(kind, present(kind, state)), {});
  if (gone.is("media")) {
    const Json& file = at(step_.context, "file");
    write.request.file = {text_of(at(file, "name")), text_of(at(file, "mime_type")),
                          change_.journal().file(step_)};
  }
  const Json item = change_.write(std::move(write)).value();
  place.item = text_of(at(item, "id"));
  if (at(state, "status") == "trash") change_.write(write_to("DELETE", place)).value();
  if (const auto old_id = parse_integer(gone.item))
    restored_.emplace_back(Object{{"kind", kind.name}, {"old_id", *old_id}, {"new_id", at(item, "id")}});
}

void StepUndo::mend_link(const Json& link) const {
  const Target holder = with_present_ids(target_of_dependent(link), present_id_);
  const Object& was = members_of(at(link, "was"));
  Write write = write_to("POST", holder);
  const std::string label = write.label;
  write.prepare = [&](const Object& current, Request& request) {
    const auto [wanted, conflicts] =
        relink(present(*holder.kind, was), was, present(*holder.kind, members_of(at(link, "left"))), current);
    for (const auto& field : conflicts)
      change_.report().add_not_applied(label + field, "Left alone, since it has been changed meanwhile.");
    request.body = body_for(*holder.kind, wanted, current);
    return !wanted.empty();
  };
  const auto reply = change_.write(std::move(write));
  if (!reply.ok() && !is_missing(reply))
    change_.report().add_not_applied(label + keys_of(was).front(), reply.error().what());
}

}  // namespace platen::changes
