#include "hosting/routines.h"

#include <fmt/format.h>

#include <atomic>

#include "base/log.h"
#include "base/version.h"
#include "host/assets.h"
#include "hosting/backing_up.h"
#include "hosting/file_changes.h"
#include "hosting/inventory.h"
#include "hosting/runtime.h"
#include "hosting/site_code.h"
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
      while (!stopping() && now() >= began && now() < began + gap * static_cast<Millis>(index))
        std::this_thread::sleep_for(50ms);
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

jobs::Order order_for(const Site& site, const char* type, const char* summary, const char* origin) {
  return {.type = type,
          .site_id = site.id,
          .site_slug = site.slug,
          .summary = summary,
          .origin = origin,
          .created_by = "Platen",
          .needs_full = true};
}

/// Queues the job, unless one like it is waiting already.
void queue_once(const Platform& platform, const jobs::Order& order) {
  const auto is_like = [&](const jobs::Job& job) {
    return job.type == order.type && job.origin == order.origin;
  };
  if (std::ranges::none_of(platform.jobs.active(order.site_id), is_like)) platform.jobs.add_behind(order);
}

/// Returns false, having done nothing, if there is no hosted site or `platen down` has stopped them.
bool keep_up(const Platform& platform, const Cancelled& stopping) {
  return !platform.records.hosted().empty() &&
         is_true(platform.host.call("services.up", {{"unlessDown", true}}, {.cancelled = stopping}));
}

/// Brings the sites back when a server starts, and reconciles them if it or its settings are new.
void resume(const Platform& platform, const std::string& gateway, const Cancelled& stopping) {
  platform.preferences.set({{"gatewayAddress", gateway}});
  std::string makeup = fmt::format("{} {}", platform.settings.offline, version());
  for (const auto& asset : host::assets()) makeup += asset.second;
  const Json stamp(hash_of(makeup));
  const bool is_new = platform.preferences.get("configuredFor") != stamp;

  if (const auto sites = platform.records.hosted(); !sites.empty()) {
    platform.host.call("services.up", {}, {.cancelled = stopping});
    for (const Site& site : sites) {
      Site moved = site;
      give_address(platform.settings, moved);
      const bool has_moved = moved.address.url != site.address.url || moved.dev_hostname != site.dev_hostname;
      if ((is_new || has_moved) && site.is_whole()) {
        queue_once(platform,
                   order_for(site, "site.reconcile", "Apply a new release or new settings", "system"));
      }
    }
    publish(platform, stopping);
  }
  platform.preferences.set({{"configuredFor", stamp}});
}

void back_up_all(const Platform& platform, const Cancelled& stopping) {
  if (!keep_up(platform, stopping)) return;
  for (const Site& site : running_sites(platform)) {
    jobs::Order order = order_for(site, "backup.create", "Scheduled backup", "schedule");
    order.parameters["type"] = "scheduled";
    if (site.is_hosted()) queue_once(platform, order);
  }
}

void probe_all(const Platform& platform, const Cancelled& stopping) {
  const std::chrono::seconds interval(platform.preferences.number("monitorUptimeIntervalSec"));
  for_each(running_sites(platform), {4, interval}, stopping, [&](const Site& site) {
    if (site.is_hosted() || site.health.checked_at < now() - millis(external_probe_interval)) {
      probe(platform, site, stopping);
    }
  });
}

void run_all_crons(const Platform& platform, const Cancelled& stopping) {
  for_each(running_sites(platform), {2, cron_interval}, stopping, [&](const Site& site) {
    if (site.is_hosted()) run_cron(platform, site, stopping);
  });
}

void measure_all(const Platform& platform, const Cancelled& stopping) {
  for_each(platform.records.hosted(), {}, stopping, [&](const Site& site) {
    platform.records.save_disk_bytes(
        site.id, platform.host.call("site.size", site.on_host(), {.cancelled = stopping}).as_int64());
  });
}

void scan_all(const Platform& platform, const Cancelled& stopping) {
  for_each(running_sites(platform), {}, stopping,
           [&](const Site& site) { scan(platform, site, after(5min, stopping)); });
}

void keep_house(const Platform& platform, const Cancelled& stopping) {
  platform.jobs.prune(now() - millis(std::chrono::days(platform.preferences.number("jobsRetentionDays"))));
  for_each(platform.records.hosted(), {}, stopping, [&](const Site& site) {
    if (platform.jobs.active(site.id).empty()) prune_file_changes(platform, site);
  });
  prune_backups(platform);
}

}  // namespace

std::vector<jobs::Task> routines(const Platform& platform, const std::string& gateway,
                                 const std::function<void()>& tidy) {
  const auto every = [](std::chrono::seconds interval) {
    return [=](Millis last_run) { return last_run + millis(interval); };
  };
  const auto every_so_many = [&platform](const char* preference, std::chrono::seconds unit) {
    return [=, &platform](Millis last_run) {
      return last_run + platform.preferences.number(preference) * millis(unit);
    };
  };
  const auto on_backup_cron = [&platform](Millis last_run) {
    return jobs::Cron(text_of(platform.preferences.get("backupCron"))).next_after(last_run);
  };
  const auto doing = [&platform](void (*work)(const Platform&, const Cancelled&)) {
    return [&platform, work](const Cancelled& stopping) { work(platform, stopping); };
  };
  // Until the sites have been resumed, that is tried again each minute.
  const auto keep_services = [&platform, gateway,
                              resumed = std::make_shared<bool>(false)](const Cancelled& stopping) {
    if (*resumed) {
      keep_up(platform, stopping);
    } else {
      resume(platform, gateway, stopping);
      *resumed = true;
    }
  };
  return {
      {.key = "services", .next = every(1min), .work = keep_services, .at_start = true},
      {"wp-cron", every(cron_interval), doing(run_all_crons)},
      {"uptime", every_so_many("monitorUptimeIntervalSec", 1s), doing(probe_all)},
      {"disk", every_so_many("monitorDuIntervalMin", 1min), doing(measure_all)},
      {"wp-scan", every_so_many("wpScanIntervalHours", 1h), doing(scan_all)},
      {"backups", on_backup_cron, doing(back_up_all)},
      {"housekeeping", every(6h),
       [&platform, tidy](const Cancelled& stopping) {
         tidy();
         keep_house(platform, stopping);
       }},
  };
}

}  // namespace platen::hosting
