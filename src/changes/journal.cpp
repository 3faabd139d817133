#include "changes/journal.h"

#include <boost/json/value_from.hpp>
#include <fmt/format.h>

#include "base/files.h"

namespace platen::changes {
namespace {

using store::number_in;
using store::text_in;

template <class Enum>
Enum named(const std::string& name, std::initializer_list<Enum> values) {
  for (const Enum value : values) {
    if (name_of(value) == name) return value;
  }
  throw std::logic_error("the journal holds an unknown name: " + name);
}

std::string fields_of(const Step& step) {
  return dump(Object{{"before", step.before}, {"after", step.after}, {"context", step.context}});
}

std::vector<Step> steps_from(const std::vector<store::Row>& rows) {
  using enum Action;
  std::vector<Step> steps;
  for (const auto& row : rows) {
    const Json fields = parse_json(text_in(row, "fields"));
    steps.push_back(
        {.id = number_in(row, "id"),
         .change_id = number_in(row, "change_id"),
         .undoes = integer_of(row.at("undoes")),
         .outcome =
             named(text_in(row, "outcome"), {Outcome::unknown, Outcome::written, Outcome::not_written}),
         .action = named(text_in(row, "action"), {create, update, trash, remove, other}),
         .target = {&kind_named(text_in(row, "kind")), text_in(row, "collection"), text_in(row, "item")},
         .title = text_in(row, "title"),
         .no_undo = text_in(row, "no_undo"),
         .before = members_of(at(fields, "before")),
         .after = members_of(at(fields, "after")),
         .context = members_of(at(fields, "context"))});
  }
  return steps;
}

std::vector<Entry> entries_from(const std::vector<store::Row>& rows) {
  std::vector<Entry> entries;
  entries.reserve(rows.size());
  for (const auto& row : rows) {
    entries.push_back({number_in(row, "id"), number_in(row, "site_id"), number_in(row, "made_at"),
                       text_in(row, "actor"), number_in(row, "user_id"), text_in(row, "ability")});
  }
  return entries;
}

constexpr const char* listed =
    "FROM changes WHERE site_id IN (SELECT CAST(value AS BIGINT) FROM json_each($1)) AND id BETWEEN "
    "coalesce($2, 0) AND "
    "coalesce($2, 9223372036854775807) AND made_at BETWEEN $3 AND coalesce($4, made_at) AND $5 IN ('', "
    "actor)";

std::string fenced(const Strings& names) {
  return "|" + join(names, "|") + "|";
}

}  // namespace

void Journal::begin(const Entry& entry, Step& step, std::string_view file) {
  const std::string fields = fields_of(step);
  if (!try_parse_json(fields)) {
    throw Error(400, "The item is nested too deeply to be recorded.", "Send a flatter value.");
  }
  std::int64_t change_id = step.change_id;
  const auto add_step = [&](std::int64_t id) {
    change_id = id;
    step.id =
        database_
            .number(
                "INSERT INTO steps (change_id, undoes, outcome, action, kind, collection, item, title, "
                "no_undo, fields) "
                "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING id",
                {change_id, step.undoes, name_of(step.outcome), name_of(step.action), step.target.kind->name,
                 step.target.collection, step.target.item, step.title, step.no_undo, fields})
            .value();
    if (!file.empty()) database_.run("INSERT INTO step_files VALUES ($1, $2)", {step.id, store::Blob{file}});
  };
  if (change_id == 0) {
    add(entry, add_step);
  } else {
    database_.transaction([&] {
      add_step(change_id);
      prune(change_id);
    });
  }
  step.change_id = change_id;
}

std::int64_t Journal::add(const Entry& entry, const std::function<void(std::int64_t id)>& add_details) {
  std::int64_t id = 0;
  database_.transaction([&] {
    id = database_
             .number(
                 "INSERT INTO changes (site_id, made_at, actor, user_id, ability) VALUES ($1, $2, $3, $4, "
                 "$5) RETURNING id",
                 {entry.site_id, now(), entry.actor, entry.user_id, entry.ability})
             .value();
    add_details(id);
    prune(id);
  });
  return id;
}

void Journal::save(const Step& step) {
  const auto old_id = integer_of(at(step.context, "replaces"));
  const auto new_id = parse_integer(step.target.item);
  if (old_id && new_id) {
    database_.run("INSERT INTO new_ids SELECT $1, site_id, $2, $3, $4 FROM changes WHERE id = $5",
                  {step.id, step.target.kind->family, old_id, new_id, step.change_id});
  }
  database_.run(
      "UPDATE steps SET outcome = $2, action = $3, item = $4, title = $5, fields = $6 WHERE id = $1",
      {step.id, name_of(step.outcome), name_of(step.action), step.target.item, step.title, fields_of(step)});
}

bool Journal::drop(const Step& step) {
  if (database_.number("SELECT count(*) FROM steps WHERE change_id = $1", {step.change_id}) > 1) {
    database_.run("DELETE FROM steps WHERE id = $1", {step.id});
    return false;
  }
  database_.run("DELETE FROM changes WHERE id = $1", {step.change_id});
  return true;
}

std::vector<Entry> Journal::find(const Search& search) {
  return entries_from(database_.run(
      "SELECT * FROM changes WHERE site_id = $1 AND id BETWEEN coalesce($2, 0) AND coalesce($2, "
      "9223372036854775807) "
      "AND id NOT IN (SELECT change_id FROM file_changes) AND made_at >= $3 AND $4 IN ('', actor) "
      "AND NOT EXISTS (SELECT 1 FROM steps WHERE change_id = changes.id AND "
      "instr(CASE user_id WHEN $5 THEN $6 ELSE $7 END, '|' || kind || '|') = 0) ORDER BY id DESC",
      {search.site_id, search.id, std::max(search.since, oldest_kept()), search.actor, search.user_id,
       fenced(united(search.kinds, search.own_kinds)), fenced(search.kinds)}));
}

std::vector<Entry> Journal::list(const Listing& listing) {
  return entries_from(database_.run(
      fmt::format("SELECT * {} ORDER BY id DESC LIMIT $6 OFFSET $7", listed),
      {dump(boost::json::value_from(listing.site_ids)), listing.id, std::max(listing.since, oldest_kept()),
       listing.until, listing.actor, listing.limit, listing.offset}));
}

std::int64_t Journal::count(const Listing& listing) {
  return database_
      .number(fmt::format("SELECT count(*) {}", listed),
              {dump(boost::json::value_from(listing.site_ids)), listing.id,
               std::max(listing.since, oldest_kept()), listing.until, listing.actor})
      .value_or(0);
}

std::vector<Step> Journal::steps(std::int64_t change_id) {
  return steps_from(database_.run("SELECT * FROM steps WHERE change_id = $1 ORDER BY id", {change_id}));
}

std::vector<Step> Journal::open_steps(std::int64_t site_id, const Target& target) {
  return steps_from(
      database_.run("SELECT steps.* FROM steps JOIN changes ON changes.id = change_id WHERE collection = $2 "
                    "AND item = $3 AND outcome = 'unknown' AND site_id = $1 ORDER BY steps.id",
                    {site_id, target.collection, target.item}));
}

std::string Journal::file(const Step& step) {
  const auto rows = database_.run("SELECT content FROM step_files WHERE step_id = $1", {step.id});
  return rows.empty() ? "" : text_in(rows.front(), "content");
}

std::optional<std::int64_t> Journal::undone_by(std::int64_t step_id) {
  for (const auto& row : database_.run(
           "SELECT id, change_id FROM steps WHERE undoes = $1 AND outcome = 'written'", {step_id})) {
    if (!undone_by(number_in(row, "id"))) return number_in(row, "change_id");
  }
  return std::nullopt;
}

std::vector<std::int64_t> Journal::interrupted_undos(std::int64_t step_id) {
  std::vector<std::int64_t> ids;
  for (const auto& row : database_.run("SELECT DISTINCT change_id FROM steps WHERE outcome = 'unknown' AND "
                                       "change_id IN (SELECT change_id FROM steps WHERE undoes = $1)",
                                       {step_id})) {
    ids.push_back(number_in(row, "change_id"));
  }
  return ids;
}

bool Journal::has_creation(std::int64_t site_id, const Target& target) {
  return database_
      .number(
          "SELECT 1 FROM steps JOIN changes ON changes.id = change_id WHERE collection = $2 AND item = $3 "
          "AND action = 'create' AND site_id = $1",
          {site_id, target.collection, target.item})
      .has_value();
}

std::int64_t Journal::present_id(const Step& step, const std::string& family, std::int64_t id) {
  // Each move is later than the last, because a database may hand out a deleted id again.
  for (std::int64_t after = step.id;;) {
    const auto moves = database_.run(
        "SELECT step_id, new_id FROM new_ids WHERE site_id = (SELECT site_id FROM changes WHERE id = $1) "
        "AND family = $2 AND old_id = $3 AND step_id > $4 ORDER BY step_id LIMIT 1",
        {step.change_id, family, id, after});
    if (moves.empty()) return id;
    after = number_in(moves.front(), "step_id");
    id = number_in(moves.front(), "new_id");
  }
}

std::size_t Journal::max_file_bytes() const {
  return static_cast<std::size_t>(std::min(settings_.upload_megabytes * 2, settings_.journal_megabytes)) *
         megabyte / 2;
}

Millis Journal::oldest_kept() const {
  return now() - millis(std::chrono::days(settings_.journal_days));
}

void Journal::prune(std::int64_t newest_change) {
  const auto limit = settings_.journal_megabytes * static_cast<std::int64_t>(megabyte);
  while (
      database_.number("DELETE FROM changes WHERE id = (SELECT min(id) FROM changes) AND id < $1 AND "
                       "(made_at < $2 OR (SELECT bytes FROM journal_size) > $3) RETURNING 1",
                       {newest_change, oldest_kept(), limit})) {
  }
}

}  // namespace platen::changes
