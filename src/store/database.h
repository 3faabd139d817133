#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/json.h"

struct sqlite3;
struct sqlite3_stmt;

namespace platen::store {

struct Blob {
  std::string_view bytes;
};

/// The value for $1, $2 and so on.
using Parameter = std::variant<std::optional<std::int64_t>, std::string_view, Blob>;
using Parameters = std::initializer_list<Parameter>;

/// A row, by column name. Blobs are strings.
using Row = Object;

/// The SQLite store, which threads and processes share. Its failures are 503 Errors.
class Database {
 public:
  /// Opens or makes the file, and brings it up to this release's format.
  explicit Database(std::filesystem::path file);

  /// Runs one statement. Outside a transaction its effect survives a crash of Platen, but maybe not
  /// one of the machine.
  std::vector<Row> run(const std::string& sql, Parameters parameters = {});
  /// The first column of the first row, if that is a number.
  std::optional<std::int64_t> number(const std::string& sql, Parameters parameters = {});

  /// Runs all of `work` or none of it, alone among writers, and returns once it is on the disk. Inside
  /// another
  /// transaction it is part of that one.
  void transaction(const std::function<void()>& work);

  /// Calls `work` once the transaction that this thread is in has been committed, or at once if there is
  /// none.
  void after_commit(std::function<void()> work);

 private:
  /// Throws for a format that a newer release wrote.
  std::size_t stored_format();
  void migrate();
  void script(const char* sql);
  sqlite3_stmt* prepare(const std::string& sql);
  void check(int code);

  std::filesystem::path file_;
  std::recursive_mutex mutex_;
  std::vector<std::function<void()>> after_commit_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

/// A column that holds a number, with 0 for NULL.
std::int64_t number_in(const Row& row, std::string_view column);
std::string text_in(const Row& row, std::string_view column);

/// A column that holds JSON, with null for NULL.
Json json_in(const Row& row, std::string_view column);

}  // namespace platen::store
