// Changes to parts of a post's content.
#pragma once

#include <string>
#include <string_view>

#include "base/json.h"

namespace platen::content {

inline constexpr std::size_t max_edits = 200;

/// The content with all the edits made, and every other byte as it was. An edit is one of:
///
///   {find, replace, path?}                    `find` must occur once, in that block if one is named
///   {op: "insert", markup, path?, position?}  after the block, or at the end of the content, by default
///   {op: "replace", path, markup}
///   {op: "delete", path}
///   {op: "move", path, to?, position?}        as an insert at `to`
///   {op: "set_attributes", path, attributes}  a JSON merge patch: objects merge, and null removes a key
///
/// Paths and `find` refer to the content as it is given, so edits do not shift each other. Blocks are
/// inserted with a blank line beside them, and removed with one.
///
/// Throws an Error that names the edit: 400 if it is malformed, overlaps another or breaks the block
/// structure; 404 for an unknown path; 409, with `matches`, if `find` does not occur exactly once.
std::string apply_edits(std::string_view content, const Array& edits);

/// The JSON Schema of the list of edits.
std::string_view edits_schema();

}  // namespace platen::content
