#include "hosting/monitoring.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "hosting/disk_watch.h"
#include "hosting/servers/applying.h"

namespace platen::hosting {
namespace {

constexpr std::int64_t most_samples = 120;

Json rounded(double value) {
  return value > 1000 ? Json(std::llround(value)) : Json(std::round(value * 100) / 100);
}

/// The mean of each number, and for `up` whether it always was.
Object mean_of(const std::vector<Json>& samples) {
  Object mean;
  for (const auto& name : keys_of(members_of(samples.front()))) {
    double sum = 0;
    int count = 0;
    Json always;
    for (const Json& sample : samples) {
      const Json& value = at(sample, name);
      if (value.is_bool()) always = value.get_bool() && always != false;
      if (!value.is_number()) continue;
      sum += value.to_number<double>();
      ++count;
    }
    mean[name] = count > 0 ? rounded(sum / count) : always;
  }
  mean.erase("cpuMs");
  return mean;
}

}  // namespace

Usage measure_usage(const Platform& platform, const std::vector<Site>& sites, const Cancelled& cancelled) {
  Usage usage;
  Object running;
  for (const Json& measured : on_each_server(platform, [&](const Server& server) {
         Array slugs;
         for (const Site& site : sites) {
           if (site.is_hosted() && site.server_id == server.id) slugs.emplace_back(site.slug);
         }
         return platform.on(server.id)
             .call("machine.sample", {{"slugs", slugs}}, {.cancelled = cancelled})
             .as_object();
       })) {
    if (at(measured, "server").is_object())
      usage.servers[measured.at("serverId").as_int64()] = members_of(at(measured, "server"));
    assign(running, members_of(at(measured, "sites")));
  }
  for (const Site& site : sites) {
    const Json& own = at(running, site.slug);
    Json share;
    for (const auto& last : platform.database.run(
             "SELECT * FROM site_samples WHERE site_id = $1 ORDER BY made_at DESC LIMIT 1", {site.id})) {
      const auto before = integer_of(at(store::json_in(last, "sample"), "cpuMs"));
      const auto after = integer_of(at(own, "cpuMs"));
      const Millis passed = now() - store::number_in(last, "made_at");
      // The count starts anew when its PHP does.
      if (before && after >= before && passed > 0) {
        share = rounded(100.0 * static_cast<double>(*after - *before) / static_cast<double>(passed));
      }
    }
    usage.sites[site.id] = {{"up", or_null(site.health.up)},
                            {"httpMs", or_null(site.health.http_ms)},
                            {"cpuPct", share},
                            {"memBytes", at(own, "memBytes")},
                            {"diskBytes", or_null(site.health.disk_bytes)},
                            {"cpuMs", at(own, "cpuMs")}};
  }
  return usage;
}

void take_samples(const Platform& platform, const Cancelled& cancelled) {
  const auto sites = platform.records.list();
  const Usage usage = measure_usage(platform, sites, cancelled);
  watch_disks(platform, sites, usage);
  platform.database.transaction([&] {
    for (const auto& [id, sample] : usage.servers) {
      platform.database.run("INSERT INTO server_samples VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                            {id, now(), dump(sample)});
    }
    for (const auto& [id, sample] : usage.sites) {
      platform.database.run("INSERT INTO site_samples VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                            {id, now(), dump(sample)});
    }
  });
}

void prune_samples(const Platform& platform) {
  const Millis oldest =
      now() - millis(std::chrono::days(platform.preferences.number("monitorRetentionDays")));
  platform.database.run("DELETE FROM server_samples WHERE made_at < $1", {oldest});
  platform.database.run("DELETE FROM site_samples WHERE site_id IN (SELECT id FROM sites) AND made_at < $1",
                        {oldest});
}

Object usage_history(const Platform& platform, std::string_view subject, std::int64_t id,
                     std::int64_t hours) {
  const Millis until = now();
  const Millis since = until - millis(std::chrono::hours(hours));
  const Millis interval = platform.preferences.number("monitorStatsIntervalSec") * 1000;
  const Millis bucket = std::max(interval, (until - since) / most_samples);
  std::map<Millis, std::vector<Json>> buckets;
  for (const auto& row : platform.database.run(
           fmt::format("SELECT * FROM {0}_samples WHERE {0}_id = $1 AND made_at >= $2", subject),
           {id, since})) {
    buckets[std::max(since, store::number_in(row, "made_at") / bucket * bucket)].push_back(
        store::json_in(row, "sample"));
  }
  const Array samples = array_from(buckets, [](const auto& entry) {
    Object sample{{"ts", entry.first}};
    assign(sample, mean_of(entry.second));
    return sample;
  });
  return {{"samples", samples},
          {"since", since},
          {"until", until},
          {"bucketMs", bucket},
          {"sampleIntervalMs", interval}};
}

}  // namespace platen::hosting
