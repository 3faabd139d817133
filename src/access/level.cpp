#include "access/level.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace platen::access {

std::string name_of(Level level) {
  static constexpr std::array names{"read", "manage", "full"};
  return names.at(static_cast<std::size_t>(level));
}

std::string title_of(Level level) {
  return Strings{"Read only", "Manage", "Full"}.at(static_cast<std::size_t>(level));
}

Level parse_level(std::string_view name) {
  for (const Level level : {Level::read, Level::manage, Level::full}) {
    if (name_of(level) == lower(trim(name))) return level;
  }
  throw Error(400, fmt::format("\"{}\" is not an access level.", name), "Use read, manage or full.");
}

}  // namespace platen::access
