#pragma once

// A whole store as one SQLite file, whichever engine has it.

#include "store/connection.h"

namespace platen::store {

/// Writes the store, as it is at one moment, to a new file.
void save_copy(const Location& store, const std::filesystem::path& file);

/// Replaces all that the store holds, whatever its format, with a file of this release's format; or nothing.
void load_copy(const std::filesystem::path& file, const Location& store);

}  // namespace platen::store
