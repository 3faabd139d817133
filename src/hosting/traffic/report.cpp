#include <map>

#include "hosting/traffic/counting.h"

namespace platen::hosting {
namespace {

constexpr int longest_top = 10;

Object describe(const store::Row& sums, const char* visitors) {
  const auto sum = [&](const char* column) { return integer_of(at(sums, column)).value_or(0); };
  return {{"requests", sum("requests")},
          {"pageViews", sum("page_views")},
          {"visitors", sum(visitors)},
          {"botRequests", sum("bot_requests")},
          {"errors", sum("errors")},
          {"bytes", sum("bytes")},
          {"avgMs", sum("requests") == 0 ? Json() : Json(sum("microseconds") / sum("requests") / 1000)}};
}

}  // namespace

Object traffic_report(const Platform& platform, const Site& site, std::int64_t days) {
  const bool is_hourly = days <= 2;
  const Millis bucket = is_hourly ? hour : day;
  const Millis since = now() / bucket * bucket + bucket - days * day;
  const auto sums_by = [&](Millis length) {
    return platform.database.run(
        "SELECT (hour - $2) / $3 AS place, sum(requests) AS requests, sum(page_views) AS page_views, "
        "sum(bot_requests) AS bot_requests, sum(errors) AS errors, sum(bytes) AS bytes, sum(microseconds) AS "
        "microseconds, sum(visitors) AS visitors, sum(first_visits) AS first_visits FROM traffic_hours WHERE "
        "site_id = $1 AND hour >= $2 AND hour < $2 + $4 GROUP BY place",
        {site.id, since, length, days * day});
  };
  std::vector<store::Row> buckets(static_cast<std::size_t>(days * day / bucket));
  for (const auto& row : sums_by(bucket)) buckets.at(store::number_in(row, "place")) = row;
  Array series;
  for (const auto& row : buckets) {
    Object point{{"ts", since + std::ssize(series) * bucket}};
    assign(point, describe(row, is_hourly ? "visitors" : "first_visits"));
    series.emplace_back(std::move(point));
  }

  const auto top = [&](const char* kind, const std::string& columns) {
    const auto rows =
        platform.database.run("SELECT " + columns +
                                  " FROM traffic_tops WHERE site_id = $1 AND kind = $2 AND day > $3 GROUP BY "
                                  "name ORDER BY sum(requests) DESC, name LIMIT $4",
                              {site.id, kind, since - day, longest_top});
    return Array(rows.begin(), rows.end());
  };
  const auto totals = sums_by(days * day);
  return {
      {"days", days},
      {"bucket", is_hourly ? "hour" : "day"},
      {"since", since},
      {"collecting",
       platform.database
           .number("SELECT 1 FROM hosted_sites WHERE site_id = $1 AND log_cursor IS NOT NULL", {site.id})
           .has_value()},
      {"totals", describe(totals.empty() ? store::Row() : totals.front(), "first_visits")},
      {"series", series},
      {"topPages", top("page", "name AS path, sum(requests) AS views")},
      {"topReferrers", top("referrer", "name AS referrer, sum(requests) AS views")},
      {"topCountries", top("country", "name AS country, sum(requests) AS visitors")},
      {"topCrawlers",
       top("crawler", "name AS crawler, sum(requests) AS requests, max(last_seen_at) AS \"lastSeenAt\"")},
      {"topIps", top("ip",
                     "name AS ip, sum(requests) AS requests, sum(page_views) AS \"pageViews\", "
                     "sum(bot_requests) AS \"botRequests\", sum(errors) AS errors, nullif(max(country), '') "
                     "AS country, max(last_seen_at) AS \"lastSeenAt\"")},
      {"ipsCollected", platform.preferences.get("trafficStoreIps")},
      {"ipRetentionDays", platform.preferences.get("trafficIpRetentionDays")},
      {"countryData", is_true(platform.preferences.get("hasCountries"))}};
}

std::map<std::int64_t, Object> recent_traffic(const Platform& platform, const std::vector<Site>& sites) {
  std::map<std::int64_t, Object> recent;
  for (const auto& row : platform.database.run(
           "SELECT hosted_sites.site_id, coalesce(sum(first_visits), 0) AS visitors, "
           "coalesce(sum(page_views), 0) AS \"pageViews\" FROM hosted_sites LEFT JOIN "
           "traffic_hours ON traffic_hours.site_id = hosted_sites.site_id AND hour > $1 "
           "WHERE log_cursor IS NOT NULL AND hosted_sites.site_id IN (SELECT CAST(value AS BIGINT) FROM "
           "json_each($2)) GROUP BY 1",
           {now() - day, dump(array_from(sites, [](const Site& site) { return site.id; }))})) {
    recent[store::number_in(row, "site_id")] = pick(row, {"visitors", "pageViews"});
  }
  return recent;
}

}  // namespace platen::hosting
