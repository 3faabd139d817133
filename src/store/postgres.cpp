#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "store/connection.h"
#include "store/migrations.h"

namespace platen::store {
namespace {

// The ids that PostgreSQL gives its own types.
constexpr Oid bool_type = 16;
constexpr Oid bytes_type = 17;
constexpr Oid bigint_type = 20;
constexpr Oid integer_type = 23;
constexpr Oid text_type = 25;
constexpr Oid numeric_type = 1700;

constexpr int glance_ms = 200;

/// What SQLite has built in, and the database's own clock, which is the same for every Platen.
constexpr const char* groundwork = R"(
  CREATE SCHEMA platen;
  CREATE TABLE store_format (number BIGINT NOT NULL);
  INSERT INTO store_format VALUES (0);
  CREATE FUNCTION instr(text, text) RETURNS integer LANGUAGE sql IMMUTABLE RETURN strpos($1, $2);
  CREATE FUNCTION json_each(text) RETURNS TABLE (value text) LANGUAGE plpgsql IMMUTABLE ROWS 5 AS
    'BEGIN RETURN QUERY SELECT json_array_elements_text(nullif($1, ''null'')::json); END';
  CREATE FUNCTION clock() RETURNS bigint LANGUAGE sql RETURN (extract(epoch FROM clock_timestamp()) * 1000)::bigint;
)";

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

/// Parameters, as libpq takes them.
struct Bound {
  explicit Bound(std::span<const Parameter> parameters) {
    texts.reserve(parameters.size());
    for (const Parameter& parameter : parameters) std::visit(*this, parameter);
  }

  void operator()(std::optional<std::int64_t> number) {
    add(bigint_type, number ? texts.emplace_back(std::to_string(*number)).c_str() : nullptr);
  }
  void operator()(std::string_view text) {
    // PostgreSQL would refuse the whole statement for one such byte in a path or a line of output.
    texts.push_back(replace_all(valid_utf8(std::string(text)), std::string_view("\0", 1), "\uFFFD"));
    add(text_type, texts.back().c_str());
  }
  void operator()(Blob blob) {
    add(bytes_type, blob.bytes.empty() ? "" : blob.bytes.data(), blob.bytes.size());
  }

  void add(Oid type, const char* value, std::size_t size = 0) {
    types.push_back(type);
    values.push_back(value);
    sizes.push_back(static_cast<int>(size));
    are_binary.push_back(type == bytes_type ? 1 : 0);
  }

  Strings texts;
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> sizes;
  std::vector<int> are_binary;
};

Json read_value(const PGresult* result, int column) {
  if (PQgetisnull(result, 0, column) != 0) return nullptr;
  const char* text = PQgetvalue(result, 0, column);
  switch (PQftype(result, column)) {
    case bool_type:
      return std::int64_t{*text == 't' ? 1 : 0};
    case bigint_type:
    case integer_type:
    case numeric_type:
      return or_null(parse_integer(text));
    case bytes_type: {
      std::size_t size = 0;
      const std::unique_ptr<unsigned char, decltype(&PQfreemem)> bytes(
          PQunescapeBytea(reinterpret_cast<const unsigned char*>(text), &size), &PQfreemem);
      return Json(std::string_view(reinterpret_cast<const char*>(bytes.get()), size));
    }
    default:
      return text;
  }
}

class Postgres : public Connection {
 public:
  explicit Postgres(const std::string& url) : handle_(nullptr, &PQfinish) {
    // libpq's own words for a malformed address would repeat its password.
    PQconninfoOption* parts = PQconninfoParse(url.c_str(), nullptr);
    if (parts == nullptr) {
      throw Error(400, "database.url is not a PostgreSQL address.",
                  "Write it as postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for an @ in the password.");
    }
    PQconninfoFree(parts);
    // What the address says takes the place of what comes before it.
    const std::array<const char*, 7> names{"application_name",
                                           "connect_timeout",
                                           "tcp_user_timeout",
                                           "keepalives_idle",
                                           "dbname",
                                           "client_encoding",
                                           nullptr};
    const std::array<const char*, 7> values{"platen", "10", "15000", "10", url.c_str(), "UTF8", nullptr};
    handle_.reset(PQconnectdbParams(names.data(), values.data(), 1));
    if (PQstatus(handle_.get()) != CONNECTION_OK) fail(nullptr);
    // A Platen that hangs inside a transaction must not hold up the others for long.
    execute(
        "SET search_path = platen; SET client_min_messages = error; SET jit = off;"
        "SET idle_in_transaction_session_timeout = '60s'");
  }

  void run(const std::string& sql, std::span<const Parameter> parameters,
           const std::function<void(Row)>& take) override {
    const Bound bound(parameters);
    if (PQsendQueryParams(handle_.get(), sql.c_str(), static_cast<int>(parameters.size()), bound.types.data(),
                          bound.values.data(), bound.sizes.data(), bound.are_binary.data(), 0) == 0) {
      fail(nullptr);
    }
    PQsetSingleRowMode(handle_.get());
    Result failure(nullptr, &PQclear);
    while (Result result{PQgetResult(handle_.get()), &PQclear}) {
      if (PQresultStatus(result.get()) == PGRES_SINGLE_TUPLE) {
        Row row;
        for (int column = 0; column < PQnfields(result.get()); ++column) {
          row[PQfname(result.get(), column)] = read_value(result.get(), column);
        }
        take(std::move(row));
      } else if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR && !failure) {
        failure = std::move(result);
      }
    }
    if (failure) fail(failure.get());
  }

  void script(const std::string& sql) override { execute(sql); }

  void begin() override { execute("BEGIN; SELECT pg_advisory_xact_lock(hashtext('platen'))"); }

  void commit() override {
    // After a statement has failed, COMMIT rolls back and calls that a success.
    if (PQtransactionStatus(handle_.get()) == PQTRANS_INERROR) fail(nullptr);
    execute("COMMIT");
  }

  void roll_back() noexcept override { PQclear(PQexec(handle_.get(), "ROLLBACK")); }

  bool is_usable() override {
    // A server that is shutting down says so first, and then closes.
    pollfd watched{.fd = PQsocket(handle_.get()), .events = POLLIN};
    return PQtransactionStatus(handle_.get()) == PQTRANS_IDLE && poll(&watched, 1, 0) == 0;
  }

  std::size_t format() override {
    if (rows("SELECT 1 FROM pg_namespace WHERE nspname = 'platen'").empty()) return 0;
    const auto stored =
        static_cast<std::size_t>(rows("SELECT * FROM store_format").at(0).at("number").as_int64());
    if (stored > migrations().size()) refuse_format("The store in PostgreSQL", stored);
    return stored;
  }

  void migrate() override {
    const std::size_t stored = format();
    if (stored == 0) execute(groundwork);
    for (const char* migration : migrations().subspan(stored)) execute(for_postgres(migration));
    execute(fmt::format("UPDATE store_format SET number = {}", migrations().size()));
  }

  void listen(const std::string& channel, const std::stop_token& stop, const std::function<void()>& heard) {
    execute("LISTEN " + channel);
    heard();
    while (!stop.stop_requested()) {
      pollfd watched{.fd = PQsocket(handle_.get()), .events = POLLIN};
      if (poll(&watched, 1, glance_ms) <= 0) continue;
      if (PQconsumeInput(handle_.get()) == 0) fail(nullptr);
      while (PGnotify* notice = PQnotifies(handle_.get())) PQfreemem(notice);
      heard();
    }
  }

 private:
  void execute(const std::string& sql) {
    const Result result(PQexec(handle_.get(), sql.c_str()), &PQclear);
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) fail(result.get());
  }

  /// The rest of PostgreSQL's message may quote a row.
  [[noreturn]] void fail(const PGresult* result) {
    const char* primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const Strings lines = split(primary != nullptr ? primary : PQerrorMessage(handle_.get()), "\n");
    throw Error(503,
                fmt::format("Platen cannot use its store in PostgreSQL: {}.",
                            lines.empty() ? "a statement failed" : valid_utf8(lines.front())),
                "Check that PostgreSQL runs and has room, and the setting database.url.");
  }

  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_;
};

}  // namespace

std::unique_ptr<Connection> open_postgres(const std::string& url) {
  return std::make_unique<Postgres>(url);
}

void listen_to_postgres(const std::string& url, const std::string& channel, const std::stop_token& stop,
                        const std::function<void()>& heard) {
  Postgres(url).listen(channel, stop, heard);
}

}  // namespace platen::store
