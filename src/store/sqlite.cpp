#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <map>
#include <thread>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "store/connection.h"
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

void greatest(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  sqlite3_result_int64(context, std::max(sqlite3_value_int64(values[0]), sqlite3_value_int64(values[1])));
}

class Sqlite : public Connection {
 public:
  explicit Sqlite(std::filesystem::path file) : file_(std::move(file)), handle_(nullptr, &sqlite3_close) {
    create_private_file(file_, "");  // SQLite gives its side files this one's permissions.
    sqlite3* opened = nullptr;
    const int code =
        sqlite3_open_v2(file_.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(opened);
    check(code);
    sqlite3_busy_timeout(opened, static_cast<int>(longest_wait / 1ms));
    sqlite3_create_function(opened, "greatest", 2, SQLITE_UTF8, nullptr, greatest, nullptr, nullptr);
  }

  void set_up() {
    format();  // A newer release's file is left as it is.
    // This one statement does not wait for another process that is opening a new store too.
    const auto deadline = std::chrono::steady_clock::now() + longest_wait;
    while (sqlite3_exec(handle_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr) ==
               SQLITE_BUSY &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(5ms);
    }
    script(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
        "PRAGMA journal_size_limit = 8388608");
  }

  void run(const std::string& sql, std::span<const Parameter> parameters,
           const std::function<void(Row)>& take) override {
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepare(sql), &sqlite3_reset);
    int position = 0;
    for (const auto& parameter : parameters) {
      // SQLite numbers $2 and $1 in the order in which they appear, so they are found by name.
      const int index = sqlite3_bind_parameter_index(statement.get(), fmt::format("${}", ++position).c_str());
      check(std::visit(Bind{statement.get(), index}, parameter));
    }
    int code = SQLITE_OK;
    while ((code = sqlite3_step(statement.get())) == SQLITE_ROW) take(read_row(statement.get()));
    check(code);
  }

  void script(const std::string& sql) override {
    check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  void begin() override { script("PRAGMA synchronous = FULL; BEGIN IMMEDIATE"); }
  void commit() override { script("COMMIT; PRAGMA synchronous = NORMAL"); }

  void roll_back() noexcept override {
    // Either may fail, as SQLite rolls back by itself after some errors.
    for (const char* sql : {"ROLLBACK", "PRAGMA synchronous = NORMAL"}) {
      sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr);
    }
  }

  bool is_usable() override { return true; }

  std::size_t format() override {
    const auto stored =
        static_cast<std::size_t>(rows("PRAGMA user_version").at(0).at("user_version").as_int64());
    if (stored > migrations().size()) refuse_format(file_.string(), stored);
    return stored;
  }

  void migrate() override {
    for (const char* migration : migrations().subspan(format())) script(migration);
    script(fmt::format("PRAGMA user_version = {}", migrations().size()));
  }

  void overwrite_with(const Sqlite& other) {
    sqlite3_backup* copying = sqlite3_backup_init(handle_.get(), "main", other.handle_.get(), "main");
    if (copying == nullptr) check(SQLITE_ERROR);
    const int code = sqlite3_backup_step(copying, -1);
    sqlite3_backup_finish(copying);
    check(code);
  }

 private:
  sqlite3_stmt* prepare(const std::string& sql) {
    if (const auto known = statements_.find(sql); known != statements_.end()) return known->second.get();
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr));
    statements_.try_emplace(sql, statement, &sqlite3_finalize);
    return statement;
  }

  void check(int code) {
    if (code == SQLITE_OK || code == SQLITE_DONE) return;
    const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    throw Error(
        503,
        fmt::format("Platen cannot use its store, {}: {}.", file_.filename().string(),
                    sqlite3_errmsg(handle_.get())),
        damaged ? "Restore that file in the data folder from a backup."
                : "Check the data folder's free space and owner, and that no other program holds the file.");
  }

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace

std::unique_ptr<Connection> open_sqlite(const std::filesystem::path& file) {
  auto connection = std::make_unique<Sqlite>(file);
  connection->set_up();
  return connection;
}

void copy_sqlite(const std::filesystem::path& from, const std::filesystem::path& to) {
  Sqlite(to).overwrite_with(Sqlite(from));
}

}  // namespace platen::store
