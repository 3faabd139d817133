#pragma once

#include <span>
#include <string>

namespace platen::store {

/// The SQL that takes the store from each format to the next. The format's number is how many have run.
/// One that has been released never changes; add another.
std::span<const char* const> migrations();

/// A migration, which is written for SQLite, in PostgreSQL's words.
std::string for_postgres(std::string migration);

}  // namespace platen::store
