#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "changes/kinds.h"

namespace platen::changes {

enum class Action : std::uint8_t { create, update, trash, remove, other };

enum class Outcome : std::uint8_t {
  unknown,  ///< Recorded, and perhaps sent, but no reply has told what happened.
  written,
  not_written,
};

std::string name_of(Action action);
std::string name_of(Outcome outcome);

/// One write, as the journal keeps it.
struct Step {
  std::int64_t id = 0;
  std::int64_t change_id = 0;
  std::optional<std::int64_t> undoes;  ///< The step that this one takes back.
  Outcome outcome = Outcome::unknown;
  Action action = Action::other;
  Target target;
  std::string title;
  std::string no_undo;
  /// The fields that it touched. Until it is known to be written, `after` is what was meant.
  Object before;
  Object after;
  /// What else settling and undoing it need:
  /// - `lease`: the name of the lease that its writer holds.
  /// - `known`: see known_ids(). `replaces`: the id of the deleted item that a creation brings back.
  /// - `links`, `children`: see Dependents. `mended`: an undo has been through all of them.
  /// - `file`: the name and type of a kept file.
  /// - `customised`: the version of a theme's template after the step that made it a custom one.
  /// - `method`: for the action "other".
  Object context;

  /// `before`, without the fields that are there only to settle an unknown outcome.
  Object touched_before() const { return action == Action::remove ? before : pick(before, keys_of(after)); }

  /// Marks it written, keeping what changed between two whole states. `sent` names the fields that were sent.
  void conclude(const Object& state_before, const Object& state_after, const Object& sent);
};

/// Such as: update post 5 "Tides": title.
std::string summary_of(const Step& step);

}  // namespace platen::changes
