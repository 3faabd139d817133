#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace platen::access {

/// Each level may do all that the ones before it may.
enum class Level : std::uint8_t { read, manage, full };

/// "read", "manage" or "full".
std::string name_of(Level level);
/// "Read only", "Manage" or "Full".
std::string title_of(Level level);
/// Throws a 400 Error that lists the levels.
Level parse_level(std::string_view name);

}  // namespace platen::access
