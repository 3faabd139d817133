#include "hosting/releases/self_update.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/version.h"
#include "host/machine.h"
#include "hosting/backing_up.h"
#include "hosting/releases/feed.h"
#include "hosting/servers/enrolment.h"
#include "hosting/site_code.h"
#include "jobs/roster.h"
#include "store/maintenance.h"

namespace platen::hosting {
namespace {

constexpr std::size_t updates_kept = 20;

void give_up(const Platform& platform, const std::string& cause) {
  UpdateRecord record(platform.data_folder);
  record.fail(cause);
  store::end_maintenance(platform.database);
}

void prepare(const Platform& platform, jobs::Run& run, UpdateRecord& record) {
  const Json& release = run.parameter("release");
  const std::string wanted = text_of(at(release, "version"));
  if (!platform.restart)
    throw Error(409, "Only a running `platen serve` can update itself.", "Start it first.");
  run.step(fmt::format("Downloading Platen {}.", wanted));
  host::write_file(record.next_program(), download_release(platform, release, run.cancelled()), 0755);
  std::filesystem::permissions(record.next_program(),
                               std::filesystem::status(record.program()).permissions());
  record.note("preparing", "The download matches the signed manifest.");
  const Command ask_version{{record.next_program(), "--version"}};
  if (trim(output_of("run the new program", ask_version, {.cancelled = after(std::chrono::seconds(30))})) !=
      "platen " + wanted) {
    throw Error(502, fmt::format("The download is not Platen {}.", wanted));
  }
  if (!platform.records.hosted().empty()) {
    record.note("preparing", fmt::format("The panel is in backup {}.", take_panel_backup(platform, run).id));
  }
}

/// Takes {release}.
Json update(const Platform& platform, jobs::Run& run) {
  UpdateRecord record(platform.data_folder);
  try {
    record.begin(text_of(at(run.parameter("release"), "version")), installed_program());
    prepare(platform, run, record);
    record.note("ready", "Platen stops, to try the new release.");
  } catch (const std::exception& failure) {
    give_up(platform, failure.what());
    throw;
  }
  platform.restart();
  return nullptr;
}

Json recover(const Platform& platform, jobs::Run& /*run*/) {
  if (UpdateRecord(platform.data_folder).phase() == "switched") return nullptr;
  give_up(platform, "Platen stopped while it fetched the release.");
  throw jobs::stopped_midway("Nothing was updated.");
}

Json post_update(const Platform& platform, jobs::Run& run) {
  run.step("Queueing the update of each other server, and the reconciling of the sites.");
  return Object{
      {"jobIds", array_from(follow_release(platform), [](const jobs::Job& job) { return job.id; })}};
}

}  // namespace

UpdateRecord::UpdateRecord(const std::filesystem::path& data_folder) : folder_(data_folder / "update") {
  if (std::filesystem::exists(folder_ / "state.json"))
    record_ = members_of(parse_json(read_file(folder_ / "state.json", megabyte)));
}

Object UpdateRecord::describe() const {
  return {{"state", at(record_, "state")},
          {"log", items_of(at(record_, "log"))},
          {"history", items_of(at(record_, "history"))}};
}

void UpdateRecord::begin(const std::string& version, const std::filesystem::path& program) {
  record_ = {{"state", Object{{"phase", ""},
                              {"from", platen::version()},
                              {"to", version},
                              {"startedAt", now()},
                              {"finishedAt", nullptr},
                              {"error", nullptr}}},
             {"program", program.string()},
             {"log", Array()},
             {"history", items_of(at(record_, "history"))}};
  note("preparing", fmt::format("Updating from {} to {}.", platen::version(), version));
}

void UpdateRecord::note(const std::string& phase, const std::string& line) {
  Object& state = record_.at("state").as_object();
  state["phase"] = phase;
  record_.at("log").as_array().emplace_back(format_time(now()) + " " + shorten(line, 2000));
  if (!is_running()) {
    state["finishedAt"] = now();
    Array& history = record_.at("history").as_array();
    history.insert(history.begin(), state);
    history.resize(std::min(history.size(), updates_kept));
  }
  host::write_file(folder_ / "state.json", dump(record_), 0600);
}

void UpdateRecord::fail(const std::string& cause) {
  if (!is_running()) return;
  std::error_code missing;
  std::filesystem::remove(next_program(), missing);
  record_.at("state").as_object()["error"] = cause;
  note("failed", fmt::format("{} Platen {} stays.", cause, text_of(get("from"))));
}

void order_update(const Platform& platform, const std::string& version, jobs::Order order) {
  const Json release = newer_release(platform);
  if (at(release, "version") != Json(version)) {
    throw Error(409,
                release.is_null()
                    ? "No newer release is known."
                    : fmt::format("The release on offer is {}.", text_of(at(release, "version"))),
                "POST /api/system/update/check looks again.");
  }
  if (access(installed_program().parent_path().c_str(), W_OK) != 0) {
    throw Error(409, "Platen may not replace its own program.",
                "Run it as root, or install the new release as you did this one.");
  }
  if (platform.database.is_shared() && jobs::count_servers(platform.database) > 1) {
    throw Error(409, "Other Platens are serving from this store, and could not read it afterwards.",
                "Stop them, update this one, and start them with the new program.");
  }
  order.parameters["release"] = release;
  platform.database.transaction([&] {
    store::refuse_during_maintenance(platform.database);
    if (const auto active = platform.jobs.active(); !active.empty())
      throw jobs::conflict_with(active.front());
    store::begin_maintenance(platform.database);
    platform.jobs.add(order);
  });
}

std::filesystem::path installed_program() {
  return replace_all(std::filesystem::read_symlink(own_program()), " (deleted)", "");
}

void add_self_update_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "system.update",
                   .label = "Update Platen",
                   .description = "Fetches and checks a release, which the server then tries.",
                   .work = bound(platform, update),
                   .recover = bound(platform, recover),
                   .withdraw = [&platform](const jobs::Job&) { store::end_maintenance(platform.database); },
                   .limit = std::chrono::minutes(20),
                   .internal = true});
  types.push_back({.name = "system.postUpdate",
                   .label = "Finish an update",
                   .description = "Brings the other servers and the sites to the panel's release.",
                   .work = bound(platform, post_update),
                   .recover = bound(platform, post_update)});
}

}  // namespace platen::hosting
