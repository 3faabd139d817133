#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace platen::access {

/// Counts uses by each name in windows of one minute, which begin with the name's first use.
class RateLimit {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RateLimit(std::int64_t per_minute) : per_minute_(per_minute) {}

  /// Counts `uses` and returns true, unless that would pass the limit.
  bool take(const std::string& name, std::int64_t uses = 1, Clock::time_point time = Clock::now());
  /// Takes back one use.
  void refund(const std::string& name);

 private:
  struct Window {
    Clock::time_point ends;
    std::int64_t used = 0;
  };

  std::int64_t per_minute_;
  std::mutex mutex_;
  std::map<std::string, Window> windows_;
  Clock::time_point next_sweep_;
};

}  // namespace platen::access
