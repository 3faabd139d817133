// The journal as people and models read it.
#pragma once

#include "changes/journal.h"

namespace platen::changes {

/// A search of the changes that this WordPress user could make, and so may see and undo.
Search changes_open_to(const wordpress::Account& account);
/// A search of all changes, for the owner of this installation.
Search all_changes();

/// Who changed what and when. The outcome of an interrupted write is looked up on the site.
Object describe_change(sites::Connection& site, Journal& journal, const Entry& entry, bool with_diff);

}  // namespace platen::changes
