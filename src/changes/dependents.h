// What else WordPress changes when an item is trashed or deleted, read beforehand so that undo can mend it.
#pragma once

#include "changes/kinds.h"

namespace platen::changes {

/// Past this many of one sort they are not recorded, and the answer says so.
inline constexpr std::size_t max_dependents = 2000;

struct Dependents {
  /// Items that refer to it: {kind, collection, item, was, left}, with their fields before and afterwards.
  Array links;
  /// Items that are deleted with it: {kind, collection, item, was}, with their whole state.
  Array children;
  /// Why an undo will not be complete.
  Strings gaps;
  /// How many items someone has made depend on it, recorded or not.
  std::int64_t count = 0;
};

/// `item` is what read_item() gave, and `request` the DELETE about to be sent.
Dependents find_dependents(sites::Connection& site, const Target& target, const Json& item,
                           const wordpress::Request& request, bool permanent);

/// After a term's deletion, notes the default term that WordPress gave to posts that had no other.
void note_default_term(sites::Connection& site, Array& links);

/// An entry of Dependents::links.
Object link_to(const Target& holder, const Object& was, const Object& left);
Target target_of_dependent(const Json& dependent);

}  // namespace platen::changes
