// Counting the requests in the access logs. A visitor is a hash of site, address and browser under a salt
// that lasts a day.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Takes in what these sites' logs have gained, a bounded piece at a time. Each line counts once, whoever
/// else is at it.
void count_traffic(const Platform& platform, const std::vector<Site>& sites, const Cancelled& cancelled);

/// Erases what is past its time, the addresses if they are not to be stored, and the rare names of past days.
void prune_traffic(const Platform& platform);

/// The answer of GET /api/sites/:slug/traffic.
Object traffic_report(const Platform& platform, const Site& site, std::int64_t days);
/// By site id, the {visitors, pageViews} of the last 24 hours, for those that have had any request.
std::map<std::int64_t, Object> recent_traffic(const Platform& platform, const std::vector<Site>& sites);

inline constexpr Millis hour = millis(std::chrono::hours(1));
inline constexpr Millis day = 24 * hour;

}  // namespace platen::hosting
