#include "store/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <thread>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "store/migrations.h"

namespace platen::store {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_wait = 10s;

struct Bind {
  sqlite3_stmt* statement;
  int index;

  int operator()(std::optional<std::int64_t> number) const {
    return number ? sqlite3_bind_int64(statement, index, *number) : sqlite3_bind_null(statement, index);
  }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(), nullptr,
                               SQLITE_UTF8);
  }
  int operator()(Blob blob) const {
    return sqlite3_bind_blob64(statement, index, blob.bytes.empty() ? "" : blob.bytes.data(),
                               blob.bytes.size(), nullptr);
  }
};

Row read_row(sqlite3_stmt* statement) {
  Row row;
  for (int column = 0; column < sqlite3_column_count(statement); ++column) {
    Json& value = row[sqlite3_column_name(statement, column)];
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER) {
      value = static_cast<std::int64_t>(sqlite3_column_int64(statement, column));
    } else if (type != SQLITE_NULL) {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
      const auto size = static_cast<std::size_t>(sqlite3_column_bytes(statement, column));
      value = std::string_view(size == 0 ? "" : bytes, size);
    }
  }
  return row;
}

}  // namespace

Database::Database(std::filesystem::path file)
    : file_(std::move(file)), connection_(nullptr, &sqlite3_close) {
  create_private_file(file_, "");  // SQLite gives its side files this one's permissions.
  sqlite3* opened = nullptr;
  const int code =
      sqlite3_open_v2(file_.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  check(code);
  sqlite3_busy_timeout(opened, static_cast<int>(longest_wait / 1ms));
  const bool is_current = stored_format() == migrations().size();
  // This one statement does not wait for another process that is opening a new store too.
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  while (sqlite3_exec(opened, "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr) == SQLITE_BUSY &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(5ms);
  }
  script(
      "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
      "PRAGMA journal_size_limit = 8388608");
  if (!is_current) migrate();
}

std::size_t Database::stored_format() {
  const auto format = static_cast<std::size_t>(number("PRAGMA user_version").value_or(0));
  if (format <= migrations().size()) return format;
  throw Error(500,
              fmt::format("{} was written by a newer Platen (format {}; this one reads up to {}).",
                          file_.string(), format, migrations().size()),
              "Upgrade Platen. The file has not been changed.");
}

void Database::migrate() {
  transaction([&] {
    // Another process may have got here first.
    for (const char* migration : migrations().subspan(stored_format())) script(migration);
    script(fmt::format("PRAGMA user_version = {}", migrations().size()).c_str());
  });
}

std::vector<Row> Database::run(const std::string& sql, Parameters parameters) {
  const std::scoped_lock lock(mutex_);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepare(sql), &sqlite3_reset);
  int position = 0;
  for (const auto& parameter : parameters) {
    // SQLite numbers $2 and $1 in the order in which they appear, so they are found by name.
    const int index = sqlite3_bind_parameter_index(statement.get(), fmt::format("${}", ++position).c_str());
    check(std::visit(Bind{statement.get(), index}, parameter));
  }
  std::vector<Row> rows;
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement.get())) == SQLITE_ROW) rows.push_back(read_row(statement.get()));
  check(code);
  return rows;
}

std::optional<std::int64_t> Database::number(const std::string& sql, Parameters parameters) {
  const auto rows = run(sql, parameters);
  return rows.empty() ? std::nullopt : integer_of(rows.front().begin()->value());
}

void Database::transaction(const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  if (sqlite3_get_autocommit(connection_.get()) == 0) {
    work();
    return;
  }
  try {
    script("PRAGMA synchronous = FULL; BEGIN IMMEDIATE");
    work();
    script("COMMIT; PRAGMA synchronous = NORMAL");
  } catch (...) {
    // Either may fail, as SQLite rolls back by itself after some errors.
    for (const char* sql : {"ROLLBACK", "PRAGMA synchronous = NORMAL"}) {
      sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr);
    }
    after_commit_.clear();
    throw;
  }
  for (const auto& waiting : std::exchange(after_commit_, {})) waiting();
}

void Database::after_commit(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  if (sqlite3_get_autocommit(connection_.get()) == 0) {
    after_commit_.push_back(std::move(work));
  } else {
    work();
  }
}

void Database::script(const char* sql) {
  check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

sqlite3_stmt* Database::prepare(const std::string& sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second.get();
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr));
  statements_.try_emplace(sql, statement, &sqlite3_finalize);
  return statement;
}

void Database::check(int code) {
  if (code == SQLITE_OK || code == SQLITE_DONE) return;
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  throw Error(
      503,
      fmt::format("Platen cannot use its store, {}: {}.", file_.filename().string(),
                  sqlite3_errmsg(connection_.get())),
      damaged ? "Restore that file in the data folder from a backup."
              : "Check the data folder's free space and owner, and that no other program holds the file.");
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
