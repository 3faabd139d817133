// A drill proves that a destination's copies can be restored. The sites take turns.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "hosting/alerts.h"
#include "hosting/offsite/copies.h"

namespace platen::hosting {
namespace {

/// The newest copy of the site that has gone longest without a drill.
std::optional<Copy> next_copy(const Platform& platform, const Destination& destination) {
  std::map<std::int64_t, Copy> newest;  // By site, each with the site's last drill.
  for (const Copy& copy : copies_at(platform, destination.id)) {
    const auto backup = platform.backups.find(copy.backup_id);
    if (!copy.is_complete() || !backup || backup->is_of_panel()) continue;
    Copy& chosen = newest.try_emplace(backup->site_id, copy).first->second;
    chosen.drilled_at = std::max(chosen.drilled_at, copy.drilled_at);
  }
  const auto oldest =
      std::ranges::min_element(newest, {}, [](const auto& entry) { return entry.second.drilled_at; });
  return oldest == newest.end() ? std::nullopt : std::optional(oldest->second);
}

Json drill(const Platform& platform, jobs::Run& run) {
  const Destination destination =
      destination_with(platform, run.parameter("destinationIds").at(0).as_int64());
  auto copy = next_copy(platform, destination);
  if (!copy) throw Error(409, fmt::format("{} has no copy of a site yet.", destination.name()));
  const Backup backup = platform.backups.find(copy->backup_id).value();
  Object outcome{{"at", now()}, {"backupId", backup.id}, {"siteSlug", backup.site_slug}, {"ok", true}};
  const auto record = [&] {
    copy->drilled_at = now();
    save_copy(platform, *copy);
    platform.database.run("UPDATE destinations SET last_drill = $2 WHERE id = $1",
                          {destination.id, dump(outcome)});
  };

  run.step(fmt::format("Restoring backup {} of {} from {}, beside the site.", backup.id, backup.site_slug,
                       destination.name()));
  try {
    platform.on(first_server).call("services.up", {}, {.cancelled = run.cancelled()});
    assign(outcome, platform.on(first_server)
                        .call("offsite.drill",
                              destination.on_host(platform, backup.on_host({{"snapshot", copy->snapshot}})),
                              {.cancelled = run.cancelled()})
                        .as_object());
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    assign(outcome, {{"ok", false}, {"error", error.sentences()}});
    record();
    raise_alert(platform, "drill.failed", backup.site_slug,
                fmt::format("Backup {} of {} cannot be restored from {}. {}", backup.id, backup.site_slug,
                            destination.name(), error.sentences()));
    throw;
  }
  record();
  return outcome;
}

}  // namespace

void add_drill_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "backup.drill",
                   .label = "Try a copy",
                   .description = "Restores an off-site copy where it harms nothing, and checks it.",
                   .work = bound(platform, drill),
                   .recover = bound(platform, drill),
                   .limit = std::chrono::hours(24),
                   .internal = true});
}

}  // namespace platen::hosting
