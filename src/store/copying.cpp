#include "store/copying.h"

#include <fmt/format.h>

#include "base/files.h"
#include "base/text.h"
#include "store/database.h"

namespace platen::store {
namespace {

constexpr std::size_t most_rows_at_once = 100;

struct Table {
  std::string name;
  Strings columns;
  Strings blobs;
  bool is_numbered = false;  ///< The engine numbers its rows, in the first column.
};

/// Each after those that it refers to, and last those that triggers keep.
std::vector<Table> tables_of(Connection& sqlite) {
  std::vector<Table> tables;
  for (const Row& row :
       sqlite.rows("SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' "
                   "ORDER BY name IN ('journal_size', 'job_counts'), rowid")) {
    Table table{.name = text_in(row, "name"), .is_numbered = contains(text_in(row, "sql"), "AUTOINCREMENT")};
    for (const Row& column : sqlite.rows("SELECT name, type FROM pragma_table_info($1)", {table.name})) {
      table.columns.push_back(text_in(column, "name"));
      if (text_in(column, "type") == "BLOB") table.blobs.push_back(table.columns.back());
    }
    tables.push_back(std::move(table));
  }
  return tables;
}

void insert(Connection& to, const Table& table, const std::vector<Row>& rows) {
  std::vector<Parameter> parameters;
  Strings tuples;
  for (const Row& row : rows) {
    Strings places;
    for (const auto& column : table.columns) {
      const Json& value = row.at(column);
      if (value.is_string() && contains(table.blobs, column)) {
        parameters.emplace_back(Blob{value.get_string()});
      } else if (value.is_string()) {
        parameters.emplace_back(std::string_view(value.get_string()));
      } else {
        parameters.emplace_back(integer_of(value));
      }
      // A null is sent as a number, which PostgreSQL takes for a column of text too.
      places.push_back(fmt::format("${}", parameters.size()));
    }
    tuples.push_back("(" + join(places, ",") + ")");
  }
  to.run(
      fmt::format("INSERT INTO {} ({}) VALUES {}", table.name, join(table.columns, ","), join(tuples, ",")),
      parameters, [](const Row&) {});
}

void copy_rows(Connection& from, Connection& to, const Table& table, std::size_t at_once) {
  to.script("DELETE FROM " + table.name);  // What a migration or a trigger has put there.
  std::vector<Row> rows;
  std::size_t bytes = 0;
  from.run("SELECT * FROM " + table.name, {}, [&](Row row) {
    for (const auto& column : row)
      bytes += column.value().is_string() ? column.value().get_string().size() : 0;
    rows.push_back(std::move(row));
    if (rows.size() < at_once && bytes < megabyte) return;
    insert(to, table, rows);
    rows.clear();
    bytes = 0;
  });
  if (!rows.empty()) insert(to, table, rows);
}

}  // namespace

void save_copy(const Location& store, const std::filesystem::path& file) {
  if (store.url.empty()) {
    open_sqlite(store.file)->rows("VACUUM INTO $1", {file.string()});
    return;
  }
  const auto from = open_postgres(store.url);
  const auto to = open_sqlite(file);
  from->script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  to->begin();
  to->migrate();
  for (const Table& table : tables_of(*to)) {
    copy_rows(*from, *to, table, 1);
    if (!table.is_numbered) continue;
    // An id whose row has gone is never given again.
    const auto last =
        from->rows("SELECT pg_sequence_last_value(pg_get_serial_sequence($1, $2)::regclass) AS id",
                   {table.name, table.columns.front()});
    to->rows("DELETE FROM sqlite_sequence WHERE name = $1", {table.name});
    to->rows("INSERT INTO sqlite_sequence VALUES ($1, $2)", {table.name, number_in(last.at(0), "id")});
  }
  to->commit();
}

void load_copy(const std::filesystem::path& file, const Location& store) {
  if (store.url.empty()) {
    copy_sqlite(file, store.file);
    return;
  }
  const auto from = open_sqlite(file);
  const auto to = open_postgres(store.url);
  to->begin();
  to->script("DROP SCHEMA IF EXISTS platen CASCADE");
  to->migrate();
  for (const Table& table : tables_of(*from)) {
    to->script(fmt::format("ALTER TABLE {} DISABLE TRIGGER USER", table.name));
    copy_rows(*from, *to, table, most_rows_at_once);
    to->script(fmt::format("ALTER TABLE {0} ENABLE TRIGGER USER; ANALYZE {0}", table.name));
    for (const Row& last :
         from->rows("SELECT seq FROM sqlite_sequence WHERE name = $1 AND seq > 0", {table.name})) {
      to->rows("SELECT setval(pg_get_serial_sequence($1, $2), $3)",
               {table.name, table.columns.front(), number_in(last, "seq")});
    }
  }
  to->commit();
}

}  // namespace platen::store
