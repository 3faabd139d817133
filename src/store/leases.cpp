#include "store/leases.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/secrets.h"

namespace platen::store {
namespace {

using namespace std::chrono_literals;

constexpr auto lease_length = 6s;
constexpr auto renewal_interval = 1s;
/// Another process cannot wake this one, so its leases are asked after.
constexpr auto retry_interval = 20ms;

}  // namespace

Leases::Leases(Database& database) : database_(database), holder_(random_uuid()) {}

Leases::Held Leases::take(const std::string& name, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::unique_lock lock(mutex_);
  while (!try_take(name)) {
    if (std::chrono::steady_clock::now() >= deadline) return nullptr;
    released_.wait_for(lock, retry_interval);
  }
  held_.insert(name);
  if (!renewer_.joinable()) {
    renewer_ = std::jthread([this](const std::stop_token& stop) { keep_renewing(stop); });
  }
  lock.unlock();
  return {this, [this, name](void*) { release(name); }};
}

bool Leases::try_take(const std::string& name) {
  return !held_.contains(name) &&
         database_.number(
             "INSERT INTO leases VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET holder = $2, "
             "expires_at = $3 WHERE leases.expires_at < $4 RETURNING 1",
             {name, holder_, now() + millis(lease_length), now()});
}

void Leases::release(const std::string& name) noexcept {
  const std::scoped_lock lock(mutex_);
  held_.erase(name);
  try {
    database_.run("DELETE FROM leases WHERE name = $1 AND holder = $2", {name, holder_});
  } catch (const std::exception& failure) {
    log_warning(failure.what());  // No longer renewed, it lapses.
  }
  released_.notify_all();
}

void Leases::keep_renewing(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!released_.wait_for(lock, stop, renewal_interval, [&] { return stop.stop_requested(); })) {
    try {
      for (const auto& name : held_) {
        database_.run("UPDATE leases SET expires_at = $3 WHERE name = $1 AND holder = $2",
                      {name, holder_, now() + millis(lease_length)});
      }
    } catch (const std::exception& failure) {
      log_warning(failure.what());
    }
  }
}

}  // namespace platen::store
