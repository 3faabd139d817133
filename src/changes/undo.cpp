#include "changes/undo.h"

#include <fmt/format.h>

#include <set>

#include "changes/dependents.h"
#include "changes/diff.h"
#include "changes/item.h"
#include "changes/revert.h"
#include "changes/settle.h"
#include "changes/state.h"

namespace platen::changes {
namespace {

using wordpress::Request;

/// Long enough for the lease of a killed writer to lapse.
constexpr std::chrono::seconds writer_patience{10};

/// Takes back one step.
class StepUndo {
 public:
  StepUndo(Change& change, const Step& step, bool force, Array& restored)
      : change_(change),
        step_(step),
        force_(force),
        restored_(restored),
        present_id_([&](const std::string& family, std::int64_t id) {
          return change.journal().present_id(step, family, id);
        }) {}

  Target target() const { return with_present_ids(step_.target, present_id_); }

  /// Why it cannot be undone, or "".
  std::string obstacle() const {
    if (step_.outcome == Outcome::not_written) return "It never reached the site.";
    if (step_.outcome == Outcome::unknown && step_.action != Action::update)
      return "Its outcome is unknown. " + step_.no_undo;
    const bool only_passwords = std::ranges::all_of(step_.after, [&](const auto& field) {
      return field.key() == "password" && at(step_.before, "password") != "";
    });
    const bool lost =
        step_.action == Action::other || (step_.action == Action::update && only_passwords) ||
        (step_.action == Action::remove && step_.target.is("media") && change_.journal().file(step_).empty());
    return lost ? step_.no_undo : "";
  }

  /// Throws if the item has been changed since.
  void check() const {
    if (step_.action != Action::remove) change_.check(reversing_write());
  }

  void preview() const {
    const std::string label = target().name() + ": ";
    Object before = step_.before;
    for (const auto& field : keys_of(before)) {
      if (step_.action != Action::remove && !step_.after.contains(field)) before.erase(field);
    }
    for (Json& line : diff_of(step_.after, before, label)) change_.report().diff.push_back(std::move(line));
  }

  void run() const {
    if (release_template()) return;
    if (step_.action == Action::remove) {
      recreate(step_.target, step_.before, step_.id);
    } else if (auto reply = change_.write(reversing_write()); !reply.ok()) {
      if (!is_missing(reply)) throw reply.error();
      if (step_.action != Action::create) {
        throw Error(
            409,
            fmt::format("Not undone: {} has been deleted since change {}.", target().name(), step_.change_id),
            "Undo its deletion first.");
      }
    } else if (at(step_.before, "status") == "trash" && at(reply.body, "status") != "trash") {
      trash(target());
    }
  }

  /// Brings back what went with a deleted item. It can be run again, and then does only what is left.
  void mend_dependents() const {
    for (const Json& child : items_of(at(step_.context, "children"))) {
      const Target gone = target_of_dependent(child);
      if (with_present_ids(gone, present_id_).item == gone.item)
        recreate(gone, members_of(at(child, "was")), std::nullopt);
    }
    for (const Json& link : items_of(at(step_.context, "links"))) mend_link(link);
  }

 private:
  Object present(const Kind& kind, const Object& state) const {
    return with_present_ids(kind, state, present_id_);
  }

  Write write_to(const std::string& method, const Target& item) const {
    return {.request = {.method = method, .route = item.route()},
            .guards = Guards::undo,
            .label = item.name() + ": "};
  }

  void refuse_conflicts(const Strings& paths) const {
    if (force_ || paths.empty()) return;
    throw Error(409,
                fmt::format("Not undone: {} of {} has been changed since change {}.", join(paths, ", "),
                            target().name(), step_.change_id),
                "Undo the later change first, or pass force: true to overwrite it.")
        .with("conflicts", array_of(paths));
  }

  Write reversing_write() const {
    const Kind& kind = *step_.target.kind;
    Write write = write_to("POST", target());
    write.undoes = step_.id;
    if (step_.action == Action::create) {
      write.request.method = "DELETE";
      write.request.query["force"] = true;
      // What a user has written meanwhile goes to the user who undoes, and is never deleted.
      if (step_.target.is("user")) write.request.query["reassign"] = change_.site().account()->id;
      write.only_if_unused = !force_;
      write.prepare = [this, &kind](const Object& current, Request&) {
        refuse_conflicts(edited_since(present(kind, step_.after), current));
        return true;
      };
      return write;
    }
    write.prepare = [this, &kind](const Object& current, Request& request) {
      Reversal reversal = revert(present(kind, step_.before), present(kind, step_.after), current);
      refuse_conflicts(reversal.conflicts);
      reversal.wanted.erase("source");
      if (at(reversal.wanted, "status") == "trash") {
        for (const char* field : {"status", "slug"}) reversal.wanted.erase(field);
      }
      request.body = body_for(kind, reversal.wanted, current);
      return !reversal.wanted.empty() || at(step_.before, "status") == "trash";
    };
    return write;
  }

  /// Gives a template back to its theme, if this step made it a custom one and it is still as the step left
  /// it.
  bool release_template() const {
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

  void trash(const Target& item) const { change_.write(write_to("DELETE", item)).value(); }

  void recreate(const Target& gone, const Object& state, std::optional<std::int64_t> undoes) const {
    const Kind& kind = *gone.kind;
    Target place = with_present_ids(gone, present_id_);
    // Deleting a customised template leaves the theme's own in its place.
    const auto remains = gone.is("template") ? read_item(change_.site(), gone, kind.editable)
                                             : wordpress::Reply{.status = 404};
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
    if (at(state, "status") == "trash") trash(place);
    if (place.item != gone.item)
      restored_.emplace_back(Object{
          {"kind", kind.name}, {"old_id", parse_integer(gone.item).value_or(0)}, {"new_id", at(item, "id")}});
  }

  void mend_link(const Json& link) const {
    const Target holder = with_present_ids(target_of_dependent(link), present_id_);
    const Object& was = members_of(at(link, "was"));
    const auto note = [&](const std::string& field, const std::string& reason) {
      change_.report().not_applied.emplace_back(
          Object{{"path", holder.name() + ": " + field}, {"reason", reason}});
    };
    Write write = write_to("POST", holder);
    write.prepare = [&](const Object& current, Request& request) {
      const Reversal reversal = relink(present(*holder.kind, was), was,
                                       present(*holder.kind, members_of(at(link, "left"))), current);
      for (const auto& field : reversal.conflicts)
        note(field, "Left alone, since it has been changed meanwhile.");
      request.body = body_for(*holder.kind, reversal.wanted, current);
      return !reversal.wanted.empty();
    };
    const auto reply = change_.write(std::move(write));
    if (!reply.ok() && !is_missing(reply)) note(was.begin()->key(), reply.error().what());
  }

  Change& change_;
  const Step& step_;
  bool force_;
  Array& restored_;
  PresentId present_id_;
};

/// Takes back a run of steps, newest first.
class Run {
 public:
  Run(Change& change, std::vector<Step> steps, bool force)
      : change_(change), steps_(std::move(steps)), force_(force) {}

  /// Checks each step whose item no newer step of the run will touch first. The rest are checked in their
  /// turn.
  void look_ahead() {
    std::set<std::string> touched;
    for (const Step& step : steps_) {
      const StepUndo undo(change_, step, force_, restored_);
      if (change_.journal().undone_by(step.id) || !undo.obstacle().empty()) continue;
      const bool is_first = touched.insert(undo.target().route()).second;
      if (is_first && (steps_.size() > 1 || change_.options().dry_run)) undo.check();
      for (const Json& link : items_of(at(step.context, "links")))
        touched.insert(target_of_dependent(link).route());
    }
  }

  Object take_back() {
    try {
      for (const Step& step : steps_) take_back(step);
    } catch (const Error& error) {
      throw undone_.empty() ? error : error.with("undone", undone_);
    }
    if (undone_.empty()) {
      throw Error(409,
                  fmt::format("Change {} cannot be undone. {}", text_of(at(skipped_.front(), "change_id")),
                              text_of(at(skipped_.front(), "reason"))),
                  "platen-list-changes shows the state of each change.");
    }
    Object result{{"undone", undone_}};
    if (!restored_.empty()) {
      result["restored"] = restored_;
      result["note"] =
          "Deleted items came back under new ids. Content and menus that name an old id still do.";
    }
    if (!skipped_.empty()) result["skipped"] = skipped_;
    return result;
  }

 private:
  void take_back(const Step& step) {
    const StepUndo undo(change_, step, force_, restored_);
    const bool previews = change_.options().dry_run;
    if (const auto later = change_.journal().undone_by(step.id)) {
      // An undo that was interrupted may have dependents left to mend.
      if (!previews && has_work_left(step)) {
        finish(undo, step);
      } else {
        skip(step, fmt::format("It has been undone already, by change {}.", *later));
      }
    } else if (const auto obstacle = undo.obstacle(); !obstacle.empty()) {
      skip(step, obstacle);
    } else if (previews) {
      undo.preview();
      count(step);
    } else {
      undo.run();
      finish(undo, step);
    }
  }

  void finish(const StepUndo& undo, const Step& step) {
    undo.mend_dependents();
    if (has_work_left(step)) {
      Step mended = step;
      mended.context["mended"] = true;
      change_.journal().save(mended);
    }
    count(step);
  }

  static bool has_work_left(const Step& step) {
    return !step.context.contains("mended") &&
           !(is_blank(at(step.context, "links")) && is_blank(at(step.context, "children")));
  }

  void count(const Step& step) {
    if (undone_.empty() || undone_.back() != step.change_id) undone_.emplace_back(step.change_id);
    if (!step.no_undo.empty()) change_.report().no_undo = united(change_.report().no_undo, {step.no_undo});
  }

  void skip(const Step& step, const std::string& reason) {
    const Json entry = Object{{"change_id", step.change_id}, {"reason", trim(reason)}};
    if (skipped_.empty() || skipped_.back() != entry) skipped_.push_back(entry);
  }

  Change& change_;
  std::vector<Step> steps_;
  bool force_;
  Array undone_;
  Array restored_;
  Array skipped_;
};

}  // namespace

Object undo(Change& change, std::vector<Entry> entries, bool force) {
  // Two undos at once could both bring the same item back.
  const auto lease =
      change.journal().leases().take(change.site().site().address.url + " undo", writer_patience);
  if (!lease)
    throw Error(409, "Another undo on this site is still under way.", "Try again when it has finished.");

  std::vector<Step> steps;
  for (const Entry& entry : entries) {
    std::ranges::move(settled_steps(change.site(), change.journal(), entry, writer_patience),
                      std::back_inserter(steps));
  }
  if (steps.empty()) throw Error(404, "There is no change to undo.", "platen-list-changes lists them.");
  std::ranges::sort(steps, std::greater(), &Step::id);
  Run run(change, std::move(steps), force);
  run.look_ahead();
  return run.take_back();
}

}  // namespace platen::changes
