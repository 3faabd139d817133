#pragma once

#include <span>

namespace platen::store {

/// The SQL that takes the store from each format to the next. The format's number is how many have run.
/// One that has been released never changes; add another.
std::span<const char* const> migrations();

}  // namespace platen::store
