// Making a tool's answer small.
#pragma once

#include "base/json.h"
#include "base/text.h"

namespace platen::panel {

inline constexpr std::size_t answer_cap = 40'000;

/// The length of a value's JSON as clients count it, in UTF-16 units.
std::size_t length_of(const Json& value);

/// Keeps these dotted names of each object in the body's top-level arrays.
void select_fields(Json& body, const Strings& names);

/// Cuts the tails off the largest arrays of the answer's "body" until it is within the cap, and notes that
/// under "truncated". `list` is the array that the endpoint pages, which began at `offset`.
void cut_lists(Object& answer, const std::string& list, std::int64_t offset);

/// Brings any answer within the cap: by clipping its strings, and failing that by keeping a part of its JSON.
void clip_to_cap(Object& answer);

}  // namespace platen::panel
