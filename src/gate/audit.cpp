#include "gate/audit.h"

#include "base/error.h"
#include "base/log.h"

namespace platen::gate {
namespace {

const std::string matching =
    " FROM audit WHERE ($1 IS NULL OR key_id = $1) AND $2 IN ('', outcome) AND $3 IN ('', method) AND "
    "instr(lower(path || ' ' || key_name || ' ' || token_prefix), $4) > 0 AND made_at >= $5 AND $6 IN ('', "
    "via)";

const char* outcome_of(int status) {
  if (status < 400) return "ok";
  return status == 401 || status == 403 || status == 429 ? "denied" : "error";
}

}  // namespace

void Audit::record(const Caller& caller, const Entry& entry) {
  if (!caller.bearer) return;
  try {
    const auto id = database_.number(
        "INSERT INTO audit (made_at, key_id, key_name, token_prefix, peer, via, method, path, status, "
        "outcome, duration) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id",
        {entry.began, caller.key_id, caller.name, caller.bearer->prefix, caller.bearer->peer, entry.via,
         shorten(entry.method, 16), shorten(valid_utf8(entry.path), 400), entry.status,
         outcome_of(entry.status), now() - entry.began});
    if (id > max_rows) database_.run("DELETE FROM audit WHERE id <= $1", {*id - max_rows});
  } catch (const Error& error) {
    log_warning("A request could not be audited: " + error.sentences());
  }
}

Array Audit::find(const Search& search) {
  Array rows;
  for (auto& row :
       database_.run("SELECT id, made_at AS ts, key_id AS \"keyId\", nullif(key_name, '') AS \"keyName\", "
                     "token_prefix AS \"tokenPrefix\", peer AS ip, via, method, path, status, outcome, "
                     "duration AS \"durationMs\"" +
                         matching + " ORDER BY id DESC LIMIT $7 OFFSET $8",
                     {search.key_id, search.outcome, search.method, lower(search.text), search.since,
                      search.via, search.limit, search.offset})) {
    rows.emplace_back(std::move(row));
  }
  return rows;
}

std::int64_t Audit::count(const Search& search) {
  return database_
      .number("SELECT count(*)" + matching,
              {search.key_id, search.outcome, search.method, lower(search.text), search.since, search.via})
      .value_or(0);
}

std::optional<Millis> Audit::last_use(std::int64_t key_id) {
  return database_.number("SELECT made_at FROM audit WHERE key_id = $1 ORDER BY id DESC LIMIT 1", {key_id});
}

std::int64_t Audit::remove_before(Millis time) {
  std::int64_t removed = 0;
  database_.transaction([&] {
    removed = database_.number("SELECT count(*) FROM audit WHERE made_at < $1", {time}).value_or(0);
    database_.run("DELETE FROM audit WHERE made_at < $1", {time});
  });
  return removed;
}

}  // namespace platen::gate
