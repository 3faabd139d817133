#include "jobs/roster.h"

#include <sys/file.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/log.h"
#include "base/secrets.h"

namespace platen::jobs {
namespace {

using namespace std::chrono_literals;

/// Returns false if it was stopped.
bool rest_for(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
}

std::vector<store::Row> living_runners(store::Database& database) {
  return database.run("SELECT * FROM runners WHERE seen_at > clock() - $1 ORDER BY started_at, id",
                      {millis(Roster::time_to_be_missed)});
}

bool is_server(const store::Row& runner) {
  return store::number_in(runner, "is_server") != 0;
}

}  // namespace

Roster::Roster(const store::Location& store, Tenure tenure)
    : tenure_(tenure), id_(random_uuid()), lock_file_(store.file.parent_path() / "jobs.lock") {
  if (store.url.empty()) return;
  database_.emplace(store);
  database_->run("DELETE FROM runners WHERE seen_at < clock() - $1", {millis(1h)});
  report();
  reporter_ = std::jthread([this](const std::stop_token& stop) {
    while (rest_for(1s, stop)) {
      try {
        report();
      } catch (const Error& error) {
        log_warning(error.sentences());
      }
    }
  });
  watcher_ = std::jthread([this](const std::stop_token& stop) { keep_watch(stop); });
}

Roster::~Roster() {
  reporter_ = {};
  try {
    if (database_) database_->run("DELETE FROM runners WHERE id = $1", {id_});
  } catch (const std::exception& failure) {
    log_warning(failure.what());  // It is missed a little later.
  }
}

void Roster::report() {
  const auto began = std::chrono::steady_clock::now();
  database_.value().run(
      "INSERT INTO runners VALUES ($1, $2, clock(), clock()) ON CONFLICT (id) DO UPDATE SET seen_at = "
      "clock()",
      {id_, tenure_ == Tenure::permanent ? 1 : 0});
  reported_ = began;
}

void Roster::keep_watch(const std::stop_token& stop) {
  while (rest_for(100ms, stop)) {
    if (!busy_ || std::chrono::steady_clock::now() < reported_.load() + time_to_give_up) continue;
    log_error(
        "Platen has lost touch with PostgreSQL while it runs jobs. It stops, so that another can recover "
        "them.");
    std::_Exit(1);
  }
}

Roster::View Roster::look(bool is_work) {
  if (!database_) {
    if (!lock_ && (tenure_ == Tenure::permanent || is_work)) lock_ = lock_file(lock_file_, LOCK_EX | LOCK_NB);
    return {{id_}, static_cast<bool>(lock_), static_cast<bool>(lock_)};
  }
  const auto runners = living_runners(*database_);
  View view;
  for (const auto& runner : runners) view.living.insert(store::text_in(runner, "id"));
  const auto leader = std::ranges::find_if(runners, is_server);
  const bool is_fresh = std::chrono::steady_clock::now() < reported_.load() + time_to_give_up / 2;
  view.may_start = is_fresh && (tenure_ == Tenure::permanent || leader == runners.end());
  view.leads = leader != runners.end() && store::text_in(*leader, "id") == id_;
  return view;
}

std::int64_t count_servers(store::Database& database) {
  return std::ranges::count_if(living_runners(database), is_server);
}

}  // namespace platen::jobs
