#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "base/descriptor.h"

namespace platen::jobs {

/// Tells every process on one store that a job has changed, by touching a file that they all watch.
class Bell {
 public:
  /// Its listener is called until this is destroyed.
  using Subscription = std::shared_ptr<void>;

  explicit Bell(std::filesystem::path file) : file_(std::move(file)) {}

  void ring() const;
  /// Listeners run on the bell's own thread. Rings in quick succession may come as one.
  Subscription subscribe(std::function<void()> listener);

 private:
  void listen(const std::stop_token& stop);

  std::filesystem::path file_;
  std::mutex mutex_;
  std::list<std::function<void()>> listeners_;
  Descriptor events_;
  int watch_ = -1;
  std::jthread thread_;
};

}  // namespace platen::jobs
