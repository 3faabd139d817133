#pragma once

#include <functional>
#include <future>
#include <map>
#include <thread>

#include "base/cancelled.h"
#include "base/clock.h"
#include "store/database.h"

namespace platen::jobs {

/// Something that Platen does again and again.
struct Task {
  std::string key;
  /// When it is next due, given its last run. A run that was missed is made up once.
  std::function<std::optional<Millis>(Millis last_run)> next;
  std::function<void(const Cancelled& stopping)> work;
  bool at_start = false;  ///< It also runs as soon as this Platen is in charge.
};

/// Runs each task on a thread of its own when it is due, and never twice at once.
class Scheduler {
 public:
  /// It asks for `tasks` each second. Nothing runs unless `in_charge`, so that several Platens on one store
  /// do each task once.
  Scheduler(store::Database& database, std::function<std::vector<Task>()> tasks,
            std::function<bool()> in_charge);

 private:
  void keep_looking(const std::stop_token& stop);
  void start_if_due(const Task& task, const std::stop_token& stop);

  store::Database& database_;
  std::function<std::vector<Task>()> tasks_;
  std::function<bool()> in_charge_;
  std::map<std::string, std::future<void>> runs_;
  std::jthread thread_;
};

}  // namespace platen::jobs
