#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "store/database.h"

namespace platen::store {

/// Named locks between all threads and processes that share a store. A lease is renewed while its holder
/// lives, and lapses a few seconds after the holder is killed.
class Leases {
 public:
  /// Holds a lease until it is destroyed.
  using Held = std::shared_ptr<void>;

  explicit Leases(Database& database);

  /// Null if another holder still has the name after `patience`.
  Held take(const std::string& name, std::chrono::milliseconds patience);

 private:
  bool try_take(const std::string& name);
  void release(const std::string& name) noexcept;
  void keep_renewing(const std::stop_token& stop);

  Database& database_;
  std::string holder_;
  std::mutex mutex_;
  std::condition_variable_any released_;
  std::set<std::string> held_;
  std::jthread renewer_;
};

}  // namespace platen::store
