#include "access/rate_limit.h"

namespace platen::access {

bool RateLimit::take(const std::string& name, std::int64_t uses, Clock::time_point time) {
  const auto a_minute_on = time + std::chrono::minutes(1);
  const std::scoped_lock lock(mutex_);
  if (time >= next_sweep_) {
    std::erase_if(windows_, [&](const auto& entry) { return entry.second.ends <= time; });
    next_sweep_ = a_minute_on;
  }
  Window& window = windows_[name];
  if (window.ends <= time) window = {.ends = a_minute_on};
  if (window.used + uses > per_minute_) return false;
  window.used += uses;
  return true;
}

void RateLimit::refund(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (Window& window = windows_[name]; window.used > 0) --window.used;
}

}  // namespace platen::access
