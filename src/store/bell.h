#pragma once

#include <list>

#include "base/descriptor.h"
#include "store/database.h"

namespace platen::store {

/// Tells every process on one store that something has changed: by NOTIFY in PostgreSQL, and beside SQLite by
/// touching a file that they all watch.
class Bell {
 public:
  /// Its listener is called until this is destroyed.
  using Subscription = std::shared_ptr<void>;

  Bell(Database& database, const std::string& name)
      : database_(database), name_(name), file_(database.location().file.parent_path() / (name + ".bell")) {}

  /// Inside a transaction, it rings once that is committed.
  void ring();

  /// Listeners run on the bell's own thread. Rings in quick succession may come as one.
  Subscription subscribe(std::function<void()> listener);

 private:
  void listen(const std::stop_token& stop);
  void tell_listeners();

  Database& database_;
  std::string name_;
  std::filesystem::path file_;
  std::mutex mutex_;
  std::list<std::function<void()>> listeners_;
  Descriptor events_;
  int watch_ = -1;
  std::jthread thread_;
};

}  // namespace platen::store
