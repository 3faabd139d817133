#pragma once

// What the store needs of an engine. Both take one dialect of SQL: $1 for parameters, ON CONFLICT with its
// columns, RETURNING, quoted aliases, 1 and 0 for truth, and the functions greatest(), instr() and
// json_each().

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <variant>

#include "base/json.h"

namespace platen::store {

/// Where a store is: in PostgreSQL if there is a `url`, and otherwise in the SQLite `file`.
struct Location {
  std::filesystem::path file;
  std::string url;
};

struct Blob {
  std::string_view bytes;
};

/// The value for $1, $2 and so on. Bytes that are not text must be a Blob.
using Parameter = std::variant<std::optional<std::int64_t>, std::string_view, Blob>;

/// A row, by column name. Blobs are strings.
using Row = Object;

/// One thread uses it at a time. Its failures are 503 Errors.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual void run(const std::string& sql, std::span<const Parameter> parameters,
                   const std::function<void(Row)>& take) = 0;
  /// Statements without parameters.
  virtual void script(const std::string& sql) = 0;

  /// A transaction that is alone among those of all processes, and on the disk once it is committed.
  virtual void begin() = 0;
  virtual void commit() = 0;
  virtual void roll_back() noexcept = 0;

  /// False once the other side has gone.
  virtual bool is_usable() = 0;

  /// How many of migrations() have run.
  virtual std::size_t format() = 0;
  /// Runs those that have not, inside a transaction.
  virtual void migrate() = 0;

  std::vector<Row> rows(const std::string& sql, std::initializer_list<Parameter> parameters = {}) {
    std::vector<Row> all;
    run(sql, parameters, [&](Row row) { all.push_back(std::move(row)); });
    return all;
  }
};

/// Makes the file if it is missing.
std::unique_ptr<Connection> open_sqlite(const std::filesystem::path& file);
std::unique_ptr<Connection> open_postgres(const std::string& url);

/// Overwrites one SQLite file with another, in a way that is safe while either is open.
void copy_sqlite(const std::filesystem::path& from, const std::filesystem::path& to);

/// Calls `heard` for each NOTIFY of the channel, and once as soon as it listens, until it is stopped or
/// fails.
void listen_to_postgres(const std::string& url, const std::string& channel, const std::stop_token& stop,
                        const std::function<void()>& heard);

/// The Error for a format that a newer release wrote.
[[noreturn]] void refuse_format(const std::string& store, std::size_t format);

}  // namespace platen::store
