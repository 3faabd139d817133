#pragma once

#include <bitset>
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

 private:
  std::bitset<64> minutes_;
  std::bitset<64> hours_;
  std::bitset<64> days_;
  std::bitset<64> months_;
  std::bitset<64> weekdays_;
  bool either_day_ = false;  ///< When both kinds of day are named, one is enough.
};

}  // namespace platen::jobs
