// Samples of what the server and each site use.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

struct Usage {
  Object server;  ///< {load1, load5, load15, memTotal, memUsed, diskTotal, diskUsed}
  /// By id: {up, httpMs, cpuPct, memBytes, diskBytes, cpuMs}. 100% is one core, since the last stored sample.
  std::map<std::int64_t, Object> sites;
};

Usage measure_usage(const Platform& platform, const std::vector<Site>& sites, const Cancelled& cancelled);
void take_samples(const Platform& platform, const Cancelled& cancelled);
void prune_samples(const Platform& platform);

/// {samples, since, until, bucketMs, sampleIntervalMs} of a site, or for none of the server. Samples are
/// averaged so that there are about 120 at most.
Object usage_history(const Platform& platform, std::optional<std::int64_t> site_id, std::int64_t hours);

}  // namespace platen::hosting
