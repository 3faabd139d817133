#include "changes/undo.h"

#include <fmt/format.h>

#include <map>

#include "changes/dependents.h"
#include "changes/settle.h"
#include "changes/step_undo.h"

namespace platen::changes {
namespace {

/// Takes back a run of steps, newest first.
class Run {
 public:
  Run(Change& change, std::vector<Step> steps, bool force)
      : change_(change), steps_(std::move(steps)), force_(force) {}

  /// Checks each step's fields, but for those that a newer step of the run will put back first.
  void look_ahead() {
    std::map<std::string, Strings> touched;
    for (Step step : steps_) {
      const StepUndo undo(change_, step, force_, restored_);
      if (change_.journal().undone_by(step.id) || !undo.obstacle().empty()) continue;
      Strings& fields = touched[undo.target().route()];
      for (const auto& field : fields) step.after.erase(field);
      if (steps_.size() > 1 || change_.options().dry_run) undo.check();
      fields = united(fields, keys_of(step.after));
      for (const Json& link : items_of(at(step.context, "links"))) {
        Strings& linked = touched[undo.present(target_of_dependent(link)).route()];
        linked = united(linked, keys_of(members_of(at(link, "was"))));
      }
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
    const Json entry = Object{{"change_id", step.change_id}, {"reason", reason}};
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

Object undo(Change& change, const std::vector<Entry>& entries, bool force) {
  // Two undos at once could both bring the same item back.
  const auto lease =
      change.journal().leases().take(change.site().site().address.url + " undo", writer_patience);
  if (!lease) {
    throw Error(409, "Another undo on this site is still under way.", "Try again when it has finished.");
  }

  std::vector<Step> steps;
  for (const Entry& entry : entries) {
    std::ranges::move(settled_steps(change.site(), change.journal(), entry, writer_patience),
                      std::back_inserter(steps));
  }
  if (steps.empty()) throw Error(404, "There is no change to undo.", "platen-list-changes lists them.");
  for (const Step& step : steps) {
    // An undo that was killed may have brought an item back already.
    for (const auto id : change.journal().interrupted_undos(step.id)) {
      settled_steps(change.site(), change.journal(), {.id = id}, writer_patience);
    }
  }
  std::ranges::sort(steps, std::greater(), &Step::id);
  Run run(change, std::move(steps), force);
  run.look_ahead();
  return run.take_back();
}

}  // namespace platen::changes
