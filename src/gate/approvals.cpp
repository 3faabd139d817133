#include "gate/approvals.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/secrets.h"

namespace platen::gate {
namespace {

constexpr std::int64_t most_waiting = 50;
constexpr std::chrono::hours patience{24};

const std::string described =
    "FROM (SELECT jobs.id, coalesce(verdict, CASE WHEN finished_at IS NULL THEN 'pending' ELSE 'withdrawn' "
    "END) AS status, "
    "summary, "
    "nullif(site_slug, '') AS \"siteSlug\", key_id AS \"keyId\", created_by AS \"createdBy\", created_at AS "
    "\"createdAt\", "
    "decided_by AS \"decidedBy\", "
    "decided_at AS \"decidedAt\", sealed_preview AS preview FROM approvals JOIN jobs ON jobs.id = job_id) AS "
    "described";

}  // namespace

jobs::Job Approvals::hold(const Caller& caller, Held held) {
  expire();
  held.call["keyId"] = caller.key_id.value();
  const std::string fingerprint = hash_of(dump(held.call));
  jobs::Job job;
  database_.transaction([&] {
    const auto waiting = database_.run(
        "SELECT job_id, fingerprint FROM approvals JOIN jobs ON id = job_id WHERE key_id = $1 AND verdict IS "
        "NULL AND finished_at IS NULL",
        {caller.key_id});
    for (const auto& row : waiting) {
      if (store::text_in(row, "fingerprint") != fingerprint) continue;
      job = queue_.find(store::number_in(row, "job_id")).value();
      return;
    }
    if (std::ssize(waiting) >= most_waiting) {
      throw Error(429, fmt::format("{} calls of this caller's are waiting for approval.", most_waiting),
                  "Ask the user to decide them in Platen's dashboard.");
    }
    job = queue_.add_behind({.type = job_type,
                             .site_id = held.site_id,
                             .site_slug = held.site_slug,
                             .summary = held.summary,
                             .origin = held.origin,
                             .created_by = caller.name,
                             .parameters = held.call,
                             .lane = jobs::held_lane});
    database_.run(
        "INSERT INTO approvals (job_id, key_id, fingerprint, sealed_preview) VALUES ($1, $2, $3, $4)",
        {job.id, caller.key_id, fingerprint, secrets_.seal(dump(held.preview))});
    queue_.log(job.id,
               {.time = now(), .message = "Waiting for a person to approve this in Platen's dashboard."});
  });
  return job;
}

void Approvals::close(std::int64_t id, const char* verdict, const std::string& person,
                      const std::string& error) {
  database_.run(
      "UPDATE approvals SET verdict = $2, decided_by = nullif($3, ''), decided_at = $4, fingerprint = '' "
      "WHERE job_id = $1",
      {id, verdict, person, now()});
  if (error.empty()) {
    queue_.log(id, {.time = now(), .message = person + " approved it."});
    queue_.release(id);
    return;
  }
  jobs::Job job = queue_.find(id).value();
  job.status = jobs::Status::failed;
  job.error = error;
  queue_.finish(job);
}

void Approvals::decide(std::int64_t id, bool approves, const std::string& person) {
  expire();
  database_.transaction([&] {
    if (const std::string status = text_of(at(get(id), "status")); status != "pending") {
      throw Error(409, fmt::format("This call is no longer waiting: it is {}.", status));
    }
    close(
        id, approves ? "approved" : "refused", person,
        approves ? "" : person + " refused this call. Nothing was done. Do not repeat it or work around it.");
  });
}

void Approvals::expire() {
  const auto lapsed = [&] {
    return database_.run(
        "SELECT job_id FROM approvals JOIN jobs ON jobs.id = job_id JOIN keys ON keys.id = key_id WHERE "
        "verdict IS NULL AND "
        "finished_at IS NULL AND (jobs.created_at < $1 OR revoked_at IS NOT NULL OR expires_at <= $2)",
        {now() - millis(patience), now()});
  };
  if (lapsed().empty()) return;
  database_.transaction([&] {
    for (const auto& row : lapsed()) {
      close(store::number_in(row, "job_id"), "expired", "",
            "Nobody approved this call in time. Nothing was done.");
    }
  });
}

Object Approvals::describe(store::Row row) const {
  row["preview"] = parse_json(secrets_.open(store::text_in(row, "preview")).value_or("null"));
  return row;
}

Array Approvals::list(const std::string& status, std::int64_t limit, std::int64_t offset) {
  expire();
  return array_from(
      database_.run("SELECT * " + described + " WHERE $1 IN ('', status) ORDER BY id DESC LIMIT $2 OFFSET $3",
                    {status, limit, offset}),
      [&](const store::Row& row) { return describe(row); });
}

std::int64_t Approvals::count(const std::string& status) {
  return database_.number("SELECT count(*) " + described + " WHERE $1 IN ('', status)", {status}).value_or(0);
}

Object Approvals::get(std::int64_t id) {
  const auto rows = database_.run("SELECT * " + described + " WHERE id = $1", {id});
  if (rows.empty()) {
    throw Error(404, fmt::format("There is no approval {}.", id), "GET /api/approvals lists them.");
  }
  return describe(rows.front());
}

bool Approvals::is_of(const Caller& caller, std::int64_t id) {
  return database_.number("SELECT 1 FROM approvals WHERE job_id = $1 AND key_id = $2", {id, caller.key_id})
      .has_value();
}

}  // namespace platen::gate
