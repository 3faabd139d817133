#pragma once

#include "changes/change.h"

namespace platen::changes {

/// One write on its way along the path, with what has been learnt about it so far.
struct Draft {
  Write write;
  Step step;
  std::optional<Object> accepted;  ///< The route's parameters, if the site's index has them.
  Strings editable;                ///< The fields that a version is made from.
  Strings recorded;                ///< The same and, without an index, whatever else is sent.
  Json item;                       ///< As it was read.
  Object before;                   ///< Its state.
  Strings gaps;                    ///< What an undo will not be able to do.
  std::string file;                ///< The bytes to keep for an undo.

  const Target& target() const { return step.target; }
  bool deletes() const { return step.action == Action::trash || step.action == Action::remove; }

  /// The fields being written, as plain_fields().
  Object sent() const;
  /// The part of a state that its version is made from.
  Object versioned(const Object& state) const { return editable.empty() ? state : pick(state, editable); }

  /// Adds to the report what `stored` does not hold of what was sent.
  void verify(const Object& stored, Report& report) const;
};

}  // namespace platen::changes
