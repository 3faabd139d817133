#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace platen {

/// Values that are slow to load, shared between threads. Each reader says how old a value it accepts.
template <class Value>
class Cache {
 public:
  using Clock = std::chrono::steady_clock;

  /// Values that nobody has asked for within `lifetime` are dropped to free their memory.
  explicit Cache(Clock::duration lifetime) : lifetime_(lifetime) {}

  /// The value, loaded anew unless its loading began at `oldest` or later. Readers of one key share a
  /// load, and other keys do not wait for it. A failure is not remembered.
  template <class Load>
  std::shared_ptr<const Value> get(const std::string& key, Clock::time_point oldest, Load load) {
    const auto slot = slot_for(key);
    std::unique_lock lock(slot->mutex);
    const auto usable = [&] { return slot->value && slot->loaded >= oldest; };
    if (!usable() && slot->loading > 0) slot->finished.wait(lock);
    if (usable()) return slot->value;

    const auto began = Clock::now();
    const Loading loading(*slot, lock);
    auto value = std::make_shared<const Value>(load());
    lock.lock();
    slot->loaded = began;
    return slot->value = std::move(value);
  }

  void forget(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    slots_.erase(key);
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::condition_variable finished;
    int loading = 0;
    std::shared_ptr<const Value> value;
    Clock::time_point loaded;
    Clock::time_point asked;  ///< Guarded by the cache's mutex.
  };

  /// Unlocks a slot for the length of a load, and wakes its other readers however the load ends.
  class Loading {
   public:
    Loading(Slot& slot, std::unique_lock<std::mutex>& lock) : slot_(slot), lock_(lock) {
      ++slot_.loading;
      lock_.unlock();
    }
    ~Loading() {
      if (!lock_) lock_.lock();
      --slot_.loading;
      slot_.finished.notify_all();
    }

   private:
    Slot& slot_;
    std::unique_lock<std::mutex>& lock_;
  };

  std::shared_ptr<Slot> slot_for(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto time = Clock::now();
    if (!slots_.contains(key)) {
      std::erase_if(slots_, [&](const auto& entry) { return entry.second->asked + lifetime_ < time; });
      slots_[key] = std::make_shared<Slot>();
    }
    slots_[key]->asked = time;
    return slots_[key];
  }

  Clock::duration lifetime_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Slot>> slots_;
};

}  // namespace platen
