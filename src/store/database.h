#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "store/connection.h"

namespace platen::store {

using Parameters = std::initializer_list<Parameter>;

/// The store, which threads and processes share. Its failures are 503 Errors.
class Database {
 public:
  /// Opens or makes the store, and brings it up to this release's format.
  explicit Database(Location location);

  const Location& location() const { return location_; }
  /// Whether Platens on other machines may be using it.
  bool is_shared() const { return !location_.url.empty(); }

  /// Runs one statement. Outside a transaction its effect survives a crash of Platen, but maybe not
  /// one of the machine.
  std::vector<Row> run(const std::string& sql, Parameters parameters = {});

  /// The first column of the first row, if that is a number.
  std::optional<std::int64_t> number(const std::string& sql, Parameters parameters = {});

  /// Runs all of `work` or none of it, alone among transactions, and returns once it is on the disk. Inside
  /// another transaction it is part of that one.
  void transaction(const std::function<void()>& work);

  /// Calls `work` once the transaction that this thread is in has been committed, or at once if there is
  /// none.
  void after_commit(std::function<void()> work);

 private:
  /// It goes back to the idle ones when it is destroyed.
  std::shared_ptr<Connection> borrow();
  bool is_in_transaction() const { return writer_ == std::this_thread::get_id(); }

  Location location_;

  std::mutex pool_mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Connection>> idle_;
  int borrowed_ = 0;

  std::mutex transaction_mutex_;
  std::atomic<std::thread::id> writer_;
  Connection* writing_ = nullptr;
  std::vector<std::function<void()>> after_commit_;
};

/// A column that holds a number, with 0 for NULL.
std::int64_t number_in(const Row& row, std::string_view column);
std::string text_in(const Row& row, std::string_view column);
/// A column that holds JSON, with null for NULL.
Json json_in(const Row& row, std::string_view column);

}  // namespace platen::store
