#pragma once

#include <bitset>
#include <ctime>
#include <optional>
#include <string_view>

#include "base/clock.h"

namespace platen::jobs {

/// Five fields, as in a crontab: minute, hour, day of the month, month and day of the week. Each is a list of
/// `*`, numbers and ranges, with or without a step.
class Cron {
 public:
  /// Throws a 400 Error that names the field at fault.
  explicit Cron(std::string_view text);

  /// The first run after `time`, by this machine's clock and time zone. Nothing if there never is one.
  std::optional<Millis> next_after(Millis time) const;

  /// The least time between two runs, in minutes by the clock on the wall, were it to run each day.
  int shortest_gap() const;

 private:
  bool runs_on(const std::tm& day) const;
  bool runs_at(int minute_of_day) const { return hours_[minute_of_day / 60] && minutes_[minute_of_day % 60]; }

  std::bitset<64> minutes_;
  std::bitset<64> hours_;
  std::bitset<64> days_;
  std::bitset<64> months_;
  std::bitset<64> weekdays_;
  bool either_day_ = false;  ///< When both kinds of day are named, one is enough.
};

/// The name of the time zone that a Cron goes by.
std::string time_zone();

}  // namespace platen::jobs
