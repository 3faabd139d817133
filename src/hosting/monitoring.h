// Samples of what the server and each site use.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

struct Usage {
  /// By id, of those that answer: {load1, load5, load15, memTotal, memUsed, diskTotal, diskUsed}.
  std::map<std::int64_t, Object> servers;
  /// By id: {up, httpMs, cpuPct, memBytes, diskBytes, cpuMs}. 100% is one core, since the last stored sample.
  std::map<std::int64_t, Object> sites;
};

Usage measure_usage(const Platform& platform, const std::vector<Site>& sites, const Cancelled& cancelled);
void take_samples(const Platform& platform, const Cancelled& cancelled);
void prune_samples(const Platform& platform);

/// {samples, since, until, bucketMs, sampleIntervalMs} of the "site" or the "server" with this id. Samples
/// are averaged so that there are about 120 at most.
Object usage_history(const Platform& platform, std::string_view subject, std::int64_t id, std::int64_t hours);

}  // namespace platen::hosting
