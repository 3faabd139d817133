// From what a step recorded and what an item holds now, to the fields that take the step back.
#pragma once

#include <functional>

#include "changes/step.h"

namespace platen::changes {

struct Reversal {
  Object wanted;      ///< The fields to write, each whole.
  Strings conflicts;  ///< The paths that someone has changed since. `wanted` overwrites them.
};

/// Puts back `before` where it differs from `after`, key by key within objects, and leaves the rest as it is.
Reversal revert(const Object& before, const Object& after, const Object& current);

/// The same for a link to a deleted item, except that a list of terms keeps what was added to it since, and
/// a field that has changed since is left alone. `was` has the item's present id, and `stale` its old one.
Reversal relink(const Object& was, const Object& stale, const Object& left, const Object& current);

/// The fields of a created item that have been changed since.
Strings edited_since(const Object& created, const Object& current);

/// The fields with which a deleted item is created again.
Object fields_to_recreate(const Kind& kind, const Object& state);

/// Gives an item's present id from its family and an earlier id.
using PresentId = std::function<std::int64_t(const std::string& family, std::int64_t id)>;
/// With each reference to another item brought up to date.
Object with_present_ids(const Kind& kind, Object state, const PresentId& present_id);
Target with_present_ids(Target target, const PresentId& present_id);

}  // namespace platen::changes
