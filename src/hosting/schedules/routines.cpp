#include "hosting/schedules/routines.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/log.h"
#include "hosting/alerts.h"
#include "hosting/dns/wildcard.h"
#include "hosting/erasing.h"
#include "hosting/file_changes.h"
#include "hosting/inventory.h"
#include "hosting/mail/delivery.h"
#include "hosting/mail/domains.h"
#include "hosting/mail/log.h"
#include "hosting/monitoring.h"
#include "hosting/offsite/copies.h"
#include "hosting/recipes/library.h"
#include "hosting/releases/feed.h"
#include "hosting/servers/applying.h"
#include "hosting/servers/moving.h"
#include "hosting/traffic/counting.h"
#include "hosting/upkeep.h"
#include "hosting/visit.h"
#include "jobs/cron.h"

namespace platen::hosting {
namespace {

using namespace std::chrono_literals;

constexpr auto cron_interval = 1min;
/// Someone else's server is asked no more often than this.
constexpr auto external_probe_interval = 5min;

std::vector<Site> running_sites(const Platform& platform) {
  auto sites = platform.records.list();
  std::erase_if(sites, [](const Site& site) { return site.status != "running"; });
  return sites;
}

struct Pace {
  int at_once = 1;
  /// The turns are spread over most of this, so that many sites do not take the machine from its visitors.
  std::chrono::seconds interval{0};
};

/// Does `work` on a few sites at a time, so that one that hangs or fails holds back no other.
void for_each(const std::vector<Site>& sites, Pace pace, const Cancelled& stopping,
              const std::function<void(const Site&)>& work) {
  const Millis began = now();
  const Millis gap =
      std::min(millis(1s), millis(pace.interval) * 9 / 10 / std::max<std::int64_t>(1, std::ssize(sites)));
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t index = next++; index < sites.size(); index = next++) {
      while (!stopping() && now() >= began && now() < began + gap * static_cast<Millis>(index)) {
        std::this_thread::sleep_for(50ms);
      }
      if (stopping()) return;
      try {
        work(sites[index]);
      } catch (const std::exception& failure) {
        if (!stopping()) log_warning(fmt::format("{}: {}", sites[index].slug, failure.what()));
      }
    }
  };
  std::vector<std::jthread> threads;
  while (std::ssize(threads) < std::min<std::int64_t>(pace.at_once, std::ssize(sites))) {
    threads.emplace_back(take_turns);
  }
}

Fired back_up_all(const Platform& platform, const jobs::Order& model) {
  jobs::Order order = model;
  order.type = "backup.create";
  order.summary = "Scheduled backup";
  order.parameters["type"] = "scheduled";
  Fired fired;
  std::set<std::int64_t> up;
  for (const Json& server : on_each_server(
           platform, [&](const Server& one) { return Object{{"up", keep_up(platform, one.id, {})}}; })) {
    // The backups of one that fails are tried all the same, so that each failure is seen.
    if (at(server, "up") != false) up.insert(server.at("serverId").as_int64());
  }
  for (const Site& site : platform.records.hosted()) {
    if (!up.contains(site.server_id) || site.status != "running") {
      fired.skip(site.slug, "It is not running.");
    } else if (!site.backups_enabled) {
      fired.skip(site.slug, "Its scheduled backups are switched off.");
    } else {
      fired.jobs.push_back(platform.jobs.add_once(for_site(order, site)));
    }
  }
  return fired;
}

Fired back_up_panel(const Platform& platform, const jobs::Order& model) {
  // A gateway alone has no restic.
  if (platform.records.hosted().empty() && destinations(platform).empty()) return {};
  jobs::Order order = model;
  order.type = "panel.snapshot";
  order.summary = "Backup of the panel";
  return {{platform.jobs.add_once(order)}};
}

Fired scan_all(const Platform& platform, const jobs::Order& model) {
  if (running_sites(platform).empty()) return {};
  return {{platform.jobs.add_once(scan_order(model, std::nullopt))}};
}

Fired copy_offsite(const Platform& platform, const jobs::Order& model) {
  return {queue_offsite_work(platform, model)};
}

Fired drill_all(const Platform& platform, const jobs::Order& model) {
  Fired fired;
  for (const Destination& destination : destinations(platform)) {
    const bool has_site = platform.database
                              .number(
                                  "SELECT 1 FROM copies JOIN backups ON backups.id = backup_id WHERE "
                                  "destination_id = $1 AND copies.status = 'complete' AND site_id <> 0",
                                  {destination.id})
                              .has_value();
    if (destination.is_enabled() && has_site) {
      fired.jobs.push_back(
          platform.jobs.add_once(at_destination(model, destination, "backup.drill", "Try a copy at")));
    }
  }
  return fired;
}

void probe_all(const Platform& platform, const Cancelled& stopping) {
  const std::chrono::seconds interval(platform.preferences.number("monitorUptimeIntervalSec"));
  for_each(running_sites(platform), {4, interval}, stopping, [&](const Site& site) {
    if (site.is_hosted() || site.health.checked_at < now() - millis(external_probe_interval)) {
      watch_uptime(platform, site, stopping);
    }
  });
}

void run_all_crons(const Platform& platform, const Cancelled& stopping) {
  for_each(running_sites(platform), {2, cron_interval}, stopping, [&](const Site& site) {
    if (site.is_hosted() && !site.is_staging()) run_cron(platform, site, stopping);
  });
}

void measure_all(const Platform& platform, const Cancelled& stopping) {
  for_each(platform.records.hosted(), {}, stopping, [&](const Site& site) {
    platform.records.save_disk_bytes(
        site.id, platform.on(site).call("site.size", site.on_host(), {.cancelled = stopping}).as_int64());
  });
}

void count_all(const Platform& platform, const Cancelled& stopping) {
  count_traffic(platform, platform.records.hosted(), stopping);
}

void read_catalog(const Platform& platform, const Cancelled& stopping) {
  if (refresh_catalog(platform, stopping) == "failed") {
    throw Error(502, text_of(at(catalog_state(platform), "error")));
  }
}

void read_mail_logs(const Platform& platform, const Cancelled& stopping) {
  on_each_server(platform, [&](const Server& server) {
    return Object{
        {"lines", can_send_mail(platform, server.id) ? ingest_mail(platform, server.id, stopping) : 0}};
  });
}

Fired renew_all(const Platform& platform, const jobs::Order& model) {
  check_rotations(platform);
  return {renew_wildcards(platform, model)};
}

Fired finalize_moves(const Platform& platform, const jobs::Order& model) {
  return {finalize_due_moves(platform, model)};
}

void keep_house(const Platform& platform, const Cancelled& stopping) {
  platform.tidy();
  platform.jobs.prune(now() - millis(std::chrono::days(platform.preferences.number("jobsRetentionDays"))));
  platform.database.run(
      "DELETE FROM batches WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE batch_id = batches.id)");
  prune_traffic(platform);
  prune_samples(platform);
  for_each(platform.records.hosted(), {}, stopping, [&](const Site& site) {
    if (platform.jobs.active(site.id).empty()) prune_file_changes(platform, site);
  });
  prune_mail(platform);
  if (platform.jobs.active().empty()) {
    on_each_server(platform, [&](const Server& server) {
      return members_of(platform.on(server.id).call("upload.discard"));
    });
  }
  prune_backups(platform);
}

auto every(std::chrono::seconds interval) {
  return [=](const Platform&) { return Cadence{.every = millis(interval)}; };
}

auto every_so_many(const char* preference, std::chrono::seconds unit) {
  return [=](const Platform& platform) {
    return Cadence{.every = platform.preferences.number(preference) * millis(unit)};
  };
}

Cadence on_backup_cron(const Platform& platform) {
  return {.cron = text_of(platform.preferences.get("backupCron"))};
}

}  // namespace

std::optional<Millis> Cadence::next_after(Millis last_run) const {
  if (!cron.empty()) return jobs::Cron(cron).next_after(last_run);
  if (every) return last_run + *every;
  return run_at > last_run ? run_at : std::nullopt;
}

const std::vector<Routine>& routines() {
  static const std::vector<Routine> all{
      {"backups", "Back up each running site", on_backup_cron, back_up_all},
      {"panel-snapshot", "Back up the panel", on_backup_cron, back_up_panel},
      {"offsite", "Try failed off-site copies again", every(5min), copy_offsite},
      {"drill", "Restore and check an off-site copy",
       [](const Platform&) { return Cadence{.cron = "0 5 * * 0"}; }, drill_all},
      {"wp-scan", "Scan for updates and vulnerabilities", every_so_many("wpScanIntervalHours", 1h), scan_all},
      {"wp-cron", "Run WordPress's cron", every(cron_interval), nullptr, run_all_crons},
      {"uptime", "Probe each home page", every_so_many("monitorUptimeIntervalSec", 1s), nullptr, probe_all},
      {"stats", "Sample the use of processor and memory", every_so_many("monitorStatsIntervalSec", 1s),
       nullptr, take_samples},
      {"disk", "Measure each site's files", every_so_many("monitorDuIntervalMin", 1min), nullptr,
       measure_all},
      {"traffic", "Count visits", every(1min), nullptr, count_all},
      {"catalog", "Read the catalog of recipes", every(1h), nullptr, read_catalog},
      {"mail", "Read the logs of mail", every(1min), nullptr, read_mail_logs},
      {"renewals", "Renew wildcard certificates, and complete rotations of mail keys", every(6h), renew_all},
      {"moves", "Finalise the moves that are due", every(15min), finalize_moves},
      {"releases", "Look for a new release of Platen", every(1h), nullptr, look_for_release},
      {"housekeeping", "Erase what is past its time", every(6h), nullptr, keep_house, false},
  };
  return all;
}

}  // namespace platen::hosting
