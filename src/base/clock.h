#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace platen {

/// Unix time in milliseconds, as the store keeps it.
using Millis = std::int64_t;

constexpr Millis millis(std::chrono::milliseconds duration) {
  return duration.count();
}

Millis now();
/// Such as "2026-01-31T09:30:00Z".
std::string format_time(Millis time);

/// "2026-01-31", "2026-01-31 09:30" or "2026-01-31T09:30:00+01:00". UTC unless it says otherwise.
std::optional<Millis> parse_date(std::string_view text);
/// A date, Unix milliseconds, or a length of time ("90m", "2h", "30 days") counted back from now. Throws a
/// 400 Error for other text.
Millis parse_past(std::string_view text);
/// The same, with a length of time counted forward.
Millis parse_future(std::string_view text);

}  // namespace platen
