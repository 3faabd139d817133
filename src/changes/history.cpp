#include "changes/history.h"

#include <fmt/format.h>

#include "changes/diff.h"
#include "changes/settle.h"

namespace platen::changes {
namespace {

constexpr std::size_t steps_named = 3;

Array diff_of_steps(const std::vector<Step>& steps) {
  Array diff;
  for (const Step& step : steps) {
    const std::string label = steps.size() > 1 ? step.target.name() + ": " : "";
    std::ranges::move(diff_of(step.touched_before(), step.after, label), std::back_inserter(diff));
  }
  return diff;
}

}  // namespace

Search changes_open_to(const wordpress::Account& account) {
  Search search{.user_id = account.id};
  for (const Kind& kind : all_kinds()) {
    if (account.can(kind.capability)) search.kinds.push_back(kind.name);
    if (account.can(kind.own_capability)) search.own_kinds.push_back(kind.name);
  }
  return search;
}

Search all_changes() {
  Search search;
  for (const Kind& kind : all_kinds()) search.kinds.push_back(kind.name);
  return search;
}

Object describe_change(sites::Connection& site, Journal& journal, const Entry& entry, bool with_diff) {
  const auto steps =
      settled_steps(site, journal, entry, with_diff ? writer_patience : std::chrono::seconds(0));
  Strings summaries;
  Strings outcomes;
  Strings no_undo;
  std::optional<std::int64_t> undone_by;
  bool all_undone = true;
  for (const Step& step : steps) {
    if (with_diff || summaries.size() < steps_named) summaries.push_back(summary_of(step));
    outcomes = united(outcomes, {name_of(step.outcome)});
    if (!step.no_undo.empty()) no_undo = united(no_undo, {step.no_undo});
    const auto later = journal.undone_by(step.id);
    undone_by = std::max(undone_by, later);
    all_undone = all_undone && (later || step.outcome == Outcome::not_written ||
                                (step.before.empty() && step.after.empty()));
  }
  if (summaries.size() < steps.size()) {
    summaries.push_back(fmt::format("{} more", steps.size() - summaries.size()));
  }

  Object row{{"id", entry.id},
             {"time", format_time(entry.made_at)},
             {"by", entry.actor},
             {"ability", entry.ability},
             {"what", join(summaries, "; ")}};
  if (outcomes != Strings{"written"}) {
    row["outcome"] = contains(outcomes, "unknown")   ? "unknown"
                     : contains(outcomes, "written") ? "partly_written"
                                                     : "not_written";
  }
  if (undone_by) row[all_undone ? "undone_by" : "partly_undone_by"] = *undone_by;
  if (!no_undo.empty()) row["no_undo"] = join(no_undo, " ");
  if (with_diff) row["diff"] = diff_of_steps(steps);
  return row;
}

}  // namespace platen::changes
