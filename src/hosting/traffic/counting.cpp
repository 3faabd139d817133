#include "hosting/traffic/counting.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/pattern.h"

namespace platen::hosting {
namespace {

constexpr int lines_at_once = 20'000;
constexpr int names_kept_of_a_day = 200;

/// As the host's traffic.read gives it.
struct Request {
  explicit Request(const Array& row)
      : time(row.at(0).as_int64()),
        address(text_of(row.at(1))),
        country(text_of(row.at(2))),
        path(text_of(row.at(4))),
        status(integer_of(row.at(5)).value_or(0)),
        bytes(integer_of(row.at(6)).value_or(0)),
        microseconds(row.at(7).as_int64()),
        referrer(text_of(row.at(9))),
        agent(text_of(row.at(10))) {
    // A page that the browser has already comes without its type.
    const bool is_html = status == 304 ? !contains(path, ".") : status == 200 && is_true(row.at(8));
    is_page = row.at(3) == "GET" && is_html && !path.starts_with("/wp-admin/") &&
              !path.ends_with("/wp-login.php") && !path.ends_with("/wp-cron.php");
  }

  Millis time;
  std::string address;
  std::string country;
  std::string path;
  std::int64_t status;
  std::int64_t bytes;
  std::int64_t microseconds;
  std::string referrer;
  std::string agent;
  bool is_page;
};

/// "" for a person's browser.
std::string crawler_in(const std::string& agent) {
  static const Pattern crawler(
      R"(([\w-]*(?:bot|crawl|spider|slurp|externalhit|externalagent|headless|lighthouse|uptime|pingdom)[\w-]*))");
  static const Pattern first_word(R"(^([\w.-]+))");
  const auto name = crawler.find(agent);
  if (name && lower(*name) != "cubot") return *name;  // That is a phone.
  return agent.starts_with("Mozilla/") || agent.starts_with("Opera/")
             ? ""
             : first_word.find(agent).value_or("unnamed");
}

struct Counts {
  std::int64_t requests = 0;
  std::int64_t page_views = 0;
  std::int64_t bot_requests = 0;
  std::int64_t errors = 0;
  std::int64_t bytes = 0;
  std::int64_t microseconds = 0;
  std::int64_t visitors = 0;
  std::int64_t first_visits = 0;
  Millis last_seen = 0;
  std::string country;

  void add(const Request& request, bool is_bot) {
    ++requests;
    page_views += request.is_page && !is_bot ? 1 : 0;
    bot_requests += is_bot ? 1 : 0;
    errors += request.status >= 500 ? 1 : 0;
    bytes += request.bytes;
    microseconds += request.microseconds;
    last_seen = std::max(last_seen, request.time);
  }
};

/// One piece of one site's log. It must be made and stored within one transaction.
class Tally {
 public:
  Tally(const Platform& platform, const Site& site)
      : database_(platform.database),
        site_(site),
        own_names_(site.domains()),
        stores_addresses_(is_true(platform.preferences.get("trafficStoreIps"))) {}

  void add(const Request& request) {
    if (request.agent.starts_with("Platen/") && request.address == "127.0.0.1") return;
    const auto [known, is_new] = crawlers_.try_emplace(request.agent);
    if (is_new) known->second = crawler_in(request.agent);
    const bool is_bot = !known->second.empty();
    const auto top = [&](const char* kind, const std::string& name) -> Counts& {
      Counts& counts = tops_[{request.time / day * day, kind, name}];
      counts.add(request, is_bot);
      return counts;
    };

    Counts& of_hour = hours_[request.time / hour * hour];
    of_hour.add(request, is_bot);
    if (stores_addresses_) top("ip", request.address).country = request.country;
    if (is_bot) top("crawler", known->second);
    if (is_bot || !request.is_page) return;

    top("page", request.path);
    const std::string referrer =
        request.referrer.starts_with("www.") ? request.referrer.substr(4) : request.referrer;
    if (!referrer.empty() && !contains(own_names_, referrer) && !contains(own_names_, request.referrer)) {
      top("referrer", referrer);
    }
    const auto earlier = last_hour_of(request);
    of_hour.visitors += earlier < request.time / hour * hour ? 1 : 0;
    of_hour.first_visits += earlier ? 0 : 1;
    if (!earlier && !request.country.empty()) top("country", request.country);
  }

  void store() const {
    for (const auto& [start, counts] : hours_) {
      database_.run(
          "INSERT INTO traffic_hours AS t VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT "
          "(site_id, hour) DO UPDATE SET requests = t.requests + $3, page_views = t.page_views + $4, "
          "bot_requests = t.bot_requests + $5, errors = t.errors + $6, bytes = t.bytes + $7, microseconds = "
          "t.microseconds + $8, visitors = t.visitors + $9, first_visits = t.first_visits + $10",
          {site_.id, start, counts.requests, counts.page_views, counts.bot_requests, counts.errors,
           counts.bytes, counts.microseconds, counts.visitors, counts.first_visits});
    }
    for (const auto& [key, counts] : tops_) {
      const auto& [start, kind, name] = key;
      database_.run(
          "INSERT INTO traffic_tops AS t VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT "
          "(site_id, kind, day, name) DO UPDATE SET requests = t.requests + $5, page_views = t.page_views + "
          "$6, bot_requests = t.bot_requests + $7, errors = t.errors + $8, last_seen_at = "
          "greatest(t.last_seen_at, $9)",
          {site_.id, kind, start, name, counts.requests, counts.page_views, counts.bot_requests,
           counts.errors, counts.last_seen, counts.country});
    }
  }

 private:
  /// The last hour of this day in which this visitor was seen, which from now on is that of the request.
  std::optional<Millis> last_hour_of(const Request& request) {
    const Millis start = request.time / day * day;
    const Millis this_hour = request.time / hour * hour;
    std::string& salt = salts_[start];
    if (salt.empty()) {
      database_.run("INSERT INTO traffic_salts VALUES ($1, $2) ON CONFLICT DO NOTHING",
                    {start, random_token()});
      salt = store::text_in(database_.run("SELECT salt FROM traffic_salts WHERE day = $1", {start}).at(0),
                            "salt");
    }
    const std::string hash =
        hash_of(fmt::format("{} {} {} {}", salt, site_.id, request.address, request.agent)).substr(0, 16);
    const auto earlier = database_.number(
        "SELECT last_hour FROM traffic_visitors WHERE day = $1 AND hash = $2", {start, hash});
    if (earlier < this_hour) {
      database_.run(
          "INSERT INTO traffic_visitors VALUES ($1, $2, $3) ON CONFLICT (day, hash) DO UPDATE SET last_hour "
          "= $3",
          {start, hash, this_hour});
    }
    return earlier;
  }

  store::Database& database_;
  const Site& site_;
  Strings own_names_;
  bool stores_addresses_;
  std::unordered_map<std::string, std::string> crawlers_;  ///< By user agent.
  std::map<Millis, std::string> salts_;
  std::map<Millis, Counts> hours_;
  std::map<std::tuple<Millis, std::string_view, std::string>, Counts> tops_;
};

Json cursor_of(const Platform& platform, const Site& site) {
  const auto rows =
      platform.database.run("SELECT log_cursor FROM hosted_sites WHERE site_id = $1", {site.id});
  return rows.empty() ? Json(false) : store::json_in(rows.front(), "log_cursor");
}

void count_on(const Platform& platform, std::int64_t server_id, const std::vector<Site>& sites,
              const Cancelled& cancelled) {
  for (bool more = !sites.empty(); more && !cancelled();) {
    Object cursors;
    for (const Site& site : sites) cursors[site.slug] = cursor_of(platform, site);
    const Json news =
        platform.on(server_id).call("traffic.read", {{"cursors", cursors}, {"lines", lines_at_once}});
    more = is_true(at(news, "more"));
    if (is_blank(at(news, "sites"))) return;

    platform.database.transaction([&] {
      platform.preferences.set({{"hasCountries", at(news, "hasCountries")}});
      for (const Site& site : sites) {
        const Json& piece = at(news, "sites", site.slug);
        if (piece.is_null() || cursors[site.slug] == false ||
            cursor_of(platform, site) != cursors[site.slug]) {
          continue;
        }
        Tally tally(platform, site);
        for (const Json& row : items_of(at(piece, "requests"))) tally.add(Request(row.as_array()));
        tally.store();
        platform.database.run("UPDATE hosted_sites SET log_cursor = $2 WHERE site_id = $1",
                              {site.id, dump(at(piece, "cursor"))});
      }
    });
  }
}

}  // namespace

void count_traffic(const Platform& platform, const std::vector<Site>& sites, const Cancelled& cancelled) {
  std::map<std::int64_t, std::vector<Site>> by_server;
  for (const Site& site : sites) by_server[site.server_id].push_back(site);
  for (const auto& [server_id, its_sites] : by_server) {
    try {
      count_on(platform, server_id, its_sites, cancelled);
    } catch (const Error& error) {
      if (!is_unreachable(error)) throw;  // Its log waits for it.
    }
  }
}

void prune_traffic(const Platform& platform) {
  const Millis today = now() / day * day;
  const Millis oldest = today - platform.preferences.number("trafficRetentionDays") * day;
  const Millis oldest_address =
      is_true(platform.preferences.get("trafficStoreIps"))
          ? today - (platform.preferences.number("trafficIpRetentionDays") - 1) * day
          : today + day;
  platform.database.run("DELETE FROM traffic_salts WHERE day < $1", {now() - hour - day});
  platform.database.run("DELETE FROM traffic_hours WHERE hour < $1", {oldest});
  platform.database.run("DELETE FROM traffic_tops WHERE day < $1 OR (kind = 'ip' AND day < $2)",
                        {oldest, oldest_address});
  platform.database.run(
      "DELETE FROM traffic_tops WHERE (site_id, kind, day, name) IN (SELECT site_id, kind, day, name FROM "
      "(SELECT *, row_number() OVER (PARTITION BY site_id, kind, day ORDER BY requests DESC) AS place FROM "
      "traffic_tops WHERE day BETWEEN $1 AND $2) AS ranked WHERE place > $3)",
      {today - 7 * day, today - day, names_kept_of_a_day});
}

}  // namespace platen::hosting
