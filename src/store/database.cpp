#include "store/database.h"

#include <utility>

#include "store/migrations.h"

namespace platen::store {
namespace {

constexpr int most_postgres_connections = 8;

}  // namespace

Database::Database(Location location) : location_(std::move(location)) {
  if (borrow()->format() == migrations().size()) return;
  transaction([&] { writing_->migrate(); });
}

std::shared_ptr<Connection> Database::borrow() {
  std::unique_lock lock(pool_mutex_);
  returned_.wait(lock, [&] { return borrowed_ < (is_shared() ? most_postgres_connections : 1); });
  ++borrowed_;
  const std::shared_ptr<std::unique_ptr<Connection>> place(new std::unique_ptr<Connection>,
                                                           [this](auto* held) {
                                                             const std::scoped_lock relock(pool_mutex_);
                                                             if (*held) idle_.push_back(std::move(*held));
                                                             delete held;
                                                             --borrowed_;
                                                             returned_.notify_one();
                                                           });
  for (; !*place && !idle_.empty(); idle_.pop_back()) {
    if (idle_.back()->is_usable()) *place = std::move(idle_.back());
  }
  lock.unlock();
  if (!*place) *place = is_shared() ? open_postgres(location_.url) : open_sqlite(location_.file);
  return {place, place->get()};
}

std::vector<Row> Database::run(const std::string& sql, Parameters parameters) {
  return is_in_transaction() ? writing_->rows(sql, parameters) : borrow()->rows(sql, parameters);
}

std::optional<std::int64_t> Database::number(const std::string& sql, Parameters parameters) {
  const auto rows = run(sql, parameters);
  return rows.empty() ? std::nullopt : integer_of(rows.front().begin()->value());
}

void Database::transaction(const std::function<void()>& work) {
  if (is_in_transaction()) {
    work();
    return;
  }
  std::vector<std::function<void()>> waiting;
  {
    const std::scoped_lock lock(transaction_mutex_);
    const auto connection = borrow();
    writing_ = connection.get();
    writer_ = std::this_thread::get_id();
    try {
      connection->begin();
      work();
      connection->commit();
    } catch (...) {
      connection->roll_back();
      writer_ = std::thread::id();
      after_commit_.clear();
      throw;
    }
    writer_ = std::thread::id();
    waiting = std::exchange(after_commit_, {});
  }
  for (const auto& one : waiting) one();
}

void Database::after_commit(std::function<void()> work) {
  if (is_in_transaction()) {
    after_commit_.push_back(std::move(work));
  } else {
    work();
  }
}

std::int64_t number_in(const Row& row, std::string_view column) {
  return integer_of(row.at(column)).value_or(0);
}

std::string text_in(const Row& row, std::string_view column) {
  return text_of(row.at(column));
}

Json json_in(const Row& row, std::string_view column) {
  return at(row, column).is_null() ? Json() : parse_json(text_in(row, column));
}

}  // namespace platen::store
