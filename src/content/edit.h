// One edit, read from JSON and checked for form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/json.h"
#include "content/placement.h"

namespace platen::content {

struct Edit {
  enum class Kind : std::uint8_t { find, insert, replace, remove, move, set_attributes };

  Kind kind = Kind::find;
  std::optional<std::string> path;
  std::optional<std::string> to;
  Position position = Position::after;
  std::string find;
  /// The replacement for `find`, or the new markup.
  std::string text;
  Object attributes;
};

/// Throws a 400 Error that says what is missing or out of place.
Edit read_edit(const Json& json);

}  // namespace platen::content
