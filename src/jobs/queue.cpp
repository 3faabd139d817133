#include "jobs/queue.h"

#include <boost/json/value_from.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>

namespace platen::jobs {
namespace {

using store::number_in;
using store::text_in;

/// How often a wait asks its Cancelled. The job itself wakes it at once.
constexpr std::chrono::milliseconds glance{500};

template <class List>
std::string json_or_null(const std::optional<List>& list) {
  return list ? dump(boost::json::value_from(*list)) : "null";
}

}  // namespace

/// What all the waits for one job share, so that a change is read from the store once.
struct Queue::Watch {
  std::mutex mutex;
  std::condition_variable ended;
  std::condition_variable moved;
  Job job;
  std::int64_t last_line = 0;
};

Error conflict_with(const Job& job) {
  return Error(409, fmt::format("{} is busy with job #{} ({}).",
                                job.site_id == 0 ? "The panel" : job.site_slug, job.id, job.type))
      .with("code", "job_conflict")
      .with("jobId", job.id);
}

Queue::Queue(store::Database& database, const SecretBox& secrets)
    : database_(database), secrets_(secrets), bell_(database, "jobs") {}

Job Queue::add(const Order& order) {
  Job job;
  database_.transaction([&] {
    if (const auto others = active(order.site_id);
        order.site_id != 0 && order.lane.empty() && !others.empty()) {
      throw conflict_with(others.front());
    }
    job = insert(order);
    bell_.ring();
  });
  return job;
}

Job Queue::add_behind(const Order& order) {
  Job job;
  database_.transaction([&] {
    job = insert(order);
    bell_.ring();
  });
  return job;
}

Job Queue::add_once(const Order& order) {
  Job job;
  database_.transaction([&] {
    const auto rows = database_.run(
        "SELECT * FROM jobs WHERE finished_at IS NULL AND status = 'queued' AND type = $1 AND site_id = $2 "
        "AND lane = $3 AND origin = $4",
        {order.type, order.site_id, order.lane, order.origin});
    job = rows.empty() ? add_behind(order) : job_from(rows.front());
  });
  return job;
}

Job Queue::insert(const Order& order) {
  const auto rows = database_.run(
      "INSERT INTO jobs (status, type, site_id, site_slug, summary, origin, created_by, needs_full, "
      "created_at, sealed_parameters, lane, batch_id, schedule_id, server_id) VALUES ('queued', $1, $2, $3, "
      "$4, $5, $6, "
      "$7, $8, $9, $10, $11, $12, $13) RETURNING *",
      {order.type, order.site_id, order.site_slug, shorten(order.summary, 300), order.origin,
       order.created_by, order.needs_full ? 1 : 0, now(), secrets_.seal(dump(order.parameters)), order.lane,
       order.batch_id, order.schedule_id, order.server_id});
  return job_from(rows.at(0));
}

Job Queue::job_from(const store::Row& row) const {
  const auto opened = [&](const char* column) {
    const std::string sealed = text_in(row, column);
    return sealed.empty() ? Json() : parse_json(secrets_.open(sealed).value_or("null"));
  };
  Job job{{.type = text_in(row, "type"),
           .site_id = number_in(row, "site_id"),
           .site_slug = text_in(row, "site_slug"),
           .summary = text_in(row, "summary"),
           .origin = text_in(row, "origin"),
           .created_by = text_in(row, "created_by"),
           .parameters = members_of(opened("sealed_parameters")),
           .needs_full = number_in(row, "needs_full") != 0,
           .lane = text_in(row, "lane"),
           .batch_id = integer_of(at(row, "batch_id")),
           .schedule_id = integer_of(at(row, "schedule_id")),
           .server_id = number_in(row, "server_id")}};
  job.runner = text_in(row, "runner");
  job.id = number_in(row, "id");
  job.status =
      static_cast<Status>(std::ranges::find(status_names(), text_in(row, "status")) - status_names().begin());
  job.error = text_in(row, "error");
  job.error_output = text_in(row, "error_output");
  job.result = opened("sealed_result");
  job.cancel_requested = number_in(row, "cancel_requested") != 0;
  job.progress = members_of(store::json_in(row, "progress"));
  job.created_at = number_in(row, "created_at");
  job.started_at = integer_of(row.at("started_at"));
  job.finished_at = integer_of(row.at("finished_at"));
  return job;
}

std::optional<Job> Queue::find(std::int64_t id) {
  const auto rows = database_.run("SELECT * FROM jobs WHERE id = $1", {id});
  return rows.empty() ? std::nullopt : std::optional(job_from(rows.front()));
}

std::vector<Job> Queue::active(std::optional<std::int64_t> site_id) {
  std::vector<Job> jobs;
  for (const auto& row :
       database_.run("SELECT * FROM jobs WHERE finished_at IS NULL AND (($1 IS NULL AND lane <> $2) OR "
                     "(site_id = $1 AND lane = '')) ORDER BY id",
                     {site_id, held_lane})) {
    jobs.push_back(job_from(row));
  }
  return jobs;
}

Found Queue::search(const Search& search) {
  const std::string matching =
      R"( FROM jobs
      WHERE ($1 = 'null' OR site_id IN (SELECT CAST(value AS BIGINT) FROM json_each($1)))
        AND $2 IN ('', site_slug)
        AND ($3 = 'null' OR type IN (SELECT value FROM json_each($3)))
        AND $4 IN ('', origin)
        AND ($9 IS NULL OR batch_id = $9) AND ($10 IS NULL OR schedule_id = $10)
        AND ($11 IS NULL OR server_id = $11)
        AND ($5 IS NULL OR created_at >= $5) AND ($6 IS NULL OR created_at <= $6)
        AND ($7 = '' OR instr(lower(
          '#' || id || ' ' || type || ' ' || site_slug || ' ' || created_by ||
          CASE WHEN type IN (SELECT value FROM json_each($8)) THEN ''
               ELSE ' ' || summary || ' ' || coalesce(error, '') END), $7) > 0))";
  const Strings& statuses = search.statuses.empty() ? status_names() : search.statuses;
  const std::string sites = json_or_null(search.site_ids);
  const std::string types = json_or_null(search.types);
  const std::string text = lower(search.text);
  const std::string without_text = dump(array_of(search.types_without_text));

  Found found;
  for (const auto& name : status_names()) found.counts[name] = 0;
  const bool is_narrowed = search.site_ids || !search.site_slug.empty() || search.types ||
                           !search.origin.empty() || !text.empty() || search.since || search.until ||
                           search.batch_id || search.schedule_id || search.server_id;
  for (const auto& row :
       is_narrowed
           ? database_.run("SELECT status, count(*) AS number" + matching + " GROUP BY status",
                           {sites, search.site_slug, types, search.origin, search.since, search.until, text,
                            without_text, search.batch_id, search.schedule_id, search.server_id})
           : database_.run("SELECT * FROM job_counts")) {
    found.counts[text_in(row, "status")] = row.at("number");
    if (contains(statuses, text_in(row, "status"))) found.total += number_in(row, "number");
  }
  for (const auto& row :
       database_.run("SELECT *" + matching +
                         " AND ($12 = '[]' OR status IN (SELECT value FROM json_each($12))) ORDER BY id DESC "
                         "LIMIT $13 OFFSET $14",
                     {sites, search.site_slug, types, search.origin, search.since, search.until, text,
                      without_text, search.batch_id, search.schedule_id, search.server_id,
                      dump(array_of(search.statuses)), search.limit, search.offset})) {
    found.jobs.push_back(job_from(row));
  }
  return found;
}

std::vector<Line> Queue::lines(std::int64_t id, std::int64_t after, std::int64_t limit) {
  std::vector<Line> lines;
  for (const auto& row :
       database_.run("SELECT * FROM job_lines WHERE job_id = $1 AND seq > $2 ORDER BY seq LIMIT $3",
                     {id, after, limit})) {
    lines.push_back({number_in(row, "seq"), number_in(row, "made_at"), text_in(row, "level"),
                     text_in(row, "message"), number_in(row, "is_output") != 0});
  }
  return lines;
}

Job Queue::wait(std::int64_t id, const Patience& patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience.time;
  const auto watched = watch(id);
  std::unique_lock lock(watched->mutex);
  while (!watched->job.is_done() && watched->last_line <= patience.line_after.value_or(watched->last_line) &&
         !closed_ && std::chrono::steady_clock::now() < deadline &&
         !(patience.cancelled && patience.cancelled())) {
    (patience.line_after ? watched->moved : watched->ended)
        .wait_until(lock, std::min(deadline, std::chrono::steady_clock::now() + glance));
  }
  return watched->job;
}

std::shared_ptr<Queue::Watch> Queue::watch(std::int64_t id) {
  std::call_once(subscribed_, [&] { subscription_ = bell_.subscribe([this] { wake_waiters(); }); });
  const std::scoped_lock lock(mutex_);
  auto watched = watches_[id].lock();
  if (!watched) {
    watches_[id] = watched = std::make_shared<Watch>();
    refresh(id, *watched);
  }
  return watched;
}

void Queue::refresh(std::int64_t id, Watch& watch) {
  auto job = find(id);
  if (!job) throw Error(404, fmt::format("There is no job {}.", id));
  const auto last_line =
      database_.number("SELECT max(seq) FROM job_lines WHERE job_id = $1", {id}).value_or(0);
  const bool wakes_all = job->is_done();
  {
    const std::scoped_lock lock(watch.mutex);
    watch.job = std::move(*job);
    watch.last_line = last_line;
  }
  watch.moved.notify_all();
  if (wakes_all) watch.ended.notify_all();
}

void Queue::wake_waiters() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(watches_, [](const auto& entry) { return entry.second.expired(); });
  for (const auto& [id, weak] : watches_) {
    if (const auto watched = weak.lock()) refresh(id, *watched);
  }
}

void Queue::close() {
  closed_ = true;
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, weak] : watches_) {
    if (const auto watched = weak.lock()) {
      watched->moved.notify_all();
      watched->ended.notify_all();
    }
  }
}

Job Queue::cancel(std::int64_t id) {
  Job job;
  database_.transaction([&] {
    job = find(id).value();
    database_.run("UPDATE jobs SET cancel_requested = 1 WHERE id = $1 AND finished_at IS NULL", {id});
    if (job.status == Status::queued) {
      database_.run(
          "UPDATE jobs SET status = 'canceled', finished_at = $2, sealed_parameters = NULL WHERE id = $1",
          {id, now()});
    }
    bell_.ring();
  });
  return job;
}

void Queue::prune(Millis finished_before) {
  // A few at a time, as each transaction holds up all others.
  for (bool more = true; more;) {
    database_.transaction([&] {
      more = !database_
                  .run(
                      "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs WHERE finished_at < $1 ORDER BY id "
                      "LIMIT 500) RETURNING id",
                      {finished_before})
                  .empty();
    });
  }
}

void Queue::release(std::int64_t id) {
  database_.run("UPDATE jobs SET lane = 'released ' || id WHERE id = $1", {id});
  bell_.ring();
}

bool Queue::claim(Job& job, const std::string& runner, const std::function<bool()>& has_room) {
  std::vector<store::Row> claimed;
  database_.transaction([&] {
    if (!has_room()) return;
    claimed = database_.run(
        fmt::format("UPDATE jobs SET status = 'running', runner = $4, started_at = coalesce(started_at, $5) "
                    "WHERE id = "
                    "(SELECT id FROM jobs WHERE id = $1 AND status = $2 AND runner = $3 {}) RETURNING *",
                    database_.is_shared() ? "FOR UPDATE SKIP LOCKED" : ""),
        {job.id, name_of(job.status), job.runner, runner, now()});
    if (!claimed.empty()) bell_.ring();
  });
  if (!claimed.empty()) job = job_from(claimed.front());
  return !claimed.empty();
}

void Queue::log(std::int64_t id, const Line& line) {
  database_.run(
      "INSERT INTO job_lines (job_id, made_at, level, message, is_output) VALUES ($1, $2, $3, $4, $5)",
      {id, now(), line.level, line.message, line.is_output ? 1 : 0});
  bell_.ring();
}

void Queue::save_progress(const Job& job) {
  database_.transaction(
      [&] { database_.run("UPDATE jobs SET progress = $2 WHERE id = $1", {job.id, dump(job.progress)}); });
}

void Queue::finish(const Job& job) {
  database_.transaction([&] {
    database_.run(
        "UPDATE jobs SET status = $2, error = $3, error_output = $4, sealed_result = $5, finished_at = $6, "
        "sealed_parameters = NULL WHERE id = $1",
        {job.id, name_of(job.status), job.error, job.error_output,
         job.result.is_null() ? "" : secrets_.seal(dump(job.result)), now()});
    bell_.ring();
  });
}

}  // namespace platen::jobs
