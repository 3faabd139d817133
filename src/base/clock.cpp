#include "base/clock.h"

#include <fmt/chrono.h>

#include <map>
#include <optional>

#include "base/error.h"
#include "base/pattern.h"

namespace platen {
namespace {

using namespace std::chrono_literals;

int number(const std::string& digits) {
  return static_cast<int>(parse_integer(digits).value_or(0));
}

std::optional<Millis> parse_length(std::string_view text) {
  static const Pattern length(R"((\d{1,6}) ?(s|m|h|d|w)(?:(?:ec|econd|in|inute|r|our|ay|eek)s?)?(?: ago)?)");
  static const std::map<std::string, std::chrono::seconds> units{
      {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}, {"w", 7 * 24h}};
  const auto parts = length.groups(text);
  if (!parts) return std::nullopt;
  return number((*parts)[0]) * millis(units.at(lower((*parts)[1])));
}

Millis parse_time(std::string_view typed, int direction) {
  const std::string text = trim(typed);
  if (const auto length = parse_length(text)) return now() + direction * *length;
  if (const auto date = parse_date(text)) return *date;
  if (const auto unix_time = parse_integer(text); unix_time && text.size() == 13) return *unix_time;
  throw Error(400, fmt::format("\"{}\" is not a time.", shorten(text, 60)),
              "Give a length of time such as 2h or 30d, or a date such as 2026-01-31 or 2026-01-31T09:30Z.");
}

}  // namespace

Millis now() {
  return millis(std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::system_clock::now().time_since_epoch()));
}

std::string format_time(Millis time) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(time / 1000)));
}

std::optional<Millis> parse_date(std::string_view text) {
  static const Pattern date(R"((\d{4})-(\d\d)-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?)"
                            R"((?:\.(\d{3})\d*)? ?(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?)?)");
  const auto parts = date.groups(text);
  if (!parts) return std::nullopt;
  const auto part = [&](std::size_t index) { return number((*parts)[index]); };
  const auto day = std::chrono::year(part(0)) / part(1) / part(2);
  if (!day.ok()) return std::nullopt;
  const auto zone = (part(8) * 1h + part(9) * 1min) * ((*parts)[7] == "-" ? -1 : 1);
  return millis(std::chrono::sys_days(day).time_since_epoch() + part(3) * 1h + part(4) * 1min + part(5) * 1s +
                part(6) * 1ms - zone);
}

Millis parse_past(std::string_view text) {
  return parse_time(text, -1);
}

Millis parse_future(std::string_view text) {
  return parse_time(text, 1);
}

}  // namespace platen
