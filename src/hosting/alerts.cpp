#include "hosting/alerts.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "hosting/outside.h"
#include "hosting/visit.h"

namespace platen::hosting {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t failures_before_alert = 2;

/// Returns why it was not taken, or "". The address is a secret, so that does not name it.
std::string post(const Platform& platform, const std::string& body, const Cancelled& cancelled) {
  const std::string address = text_of(platform.preferences.get("alertWebhook"));
  if (address.empty()) return "";
  if (!may_reach(platform.settings, address)) return "Platen is offline";
  http::Outgoing request{.method = "POST",
                         .url = http::Url::parse(address).value(),
                         .body = body,
                         .max_bytes = 4096,
                         .clips = true,
                         .timeout = 10s,
                         .cancelled = cancelled};
  request.headers.add("Content-Type", "application/json");
  try {
    const int status = platform.http.send(request).status;
    return status / 100 == 2 ? "" : fmt::format("it answers {}", status);
  } catch (const http::Failure&) {
    return "it does not answer";
  }
}

}  // namespace

void raise_alert(const Platform& platform, const std::string& event, const std::string& site_slug,
                 const std::string& message) {
  try {
    if (is_blank(platform.preferences.get("alertWebhook"))) return;
    // Slack and its like show `text`, and Discord `content`.
    const std::string body = dump(Object{{"event", event},
                                         {"siteSlug", or_null(site_slug)},
                                         {"ts", now()},
                                         {"text", message},
                                         {"content", shorten(message, 1900)}});
    try {
      platform.database.run(
          "INSERT INTO alerts (made_at, body, attempts, next_attempt_at) VALUES ($1, $2, 0, $1)",
          {now(), body});
    } catch (const Error&) {
      post(platform, body, {});  // A full disk is just when it is needed.
    }
  } catch (const Error& error) {
    log_warning("An alert was lost. " + error.sentences());
  }
}

void watch_uptime(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  const Verdict verdict = probe(platform, site, cancelled);
  const auto failures =
      platform.database.number("SELECT failed_checks FROM site_health WHERE site_id = $1", {site.id})
          .value_or(0);
  if (verdict.up && failures == 0) return;
  // A restart or a restore takes the site away for a moment.
  const auto is_at_work = [](const jobs::Job& job) {
    return job.status == jobs::Status::running && job.type != "backup.create";
  };
  if (!verdict.up && std::ranges::any_of(platform.jobs.active(site.id), is_at_work)) return;

  platform.database.run("UPDATE site_health SET failed_checks = $2 WHERE site_id = $1",
                        {site.id, verdict.up ? 0 : failures + 1});
  if (verdict.up && failures >= failures_before_alert) {
    raise_alert(platform, "site.up", site.slug, fmt::format("{} is up again.", site.address.url));
  }
  if (!verdict.up && failures + 1 == failures_before_alert) {
    raise_alert(platform, "site.down", site.slug,
                fmt::format("{} is down: it {}.", site.address.url, verdict.words()));
  }
}

std::optional<Millis> next_alert_at(const Platform& platform) {
  return platform.database.number("SELECT next_attempt_at FROM alerts ORDER BY id LIMIT 1");
}

void deliver_alerts(const Platform& platform, const Cancelled& cancelled) {
  for (const auto& row : platform.database.run("SELECT * FROM alerts ORDER BY id LIMIT 100")) {
    const auto id = store::number_in(row, "id");
    const std::string refusal = post(platform, store::text_in(row, "body"), cancelled);
    if (!refusal.empty()) log_warning(fmt::format("The webhook has not taken an alert: {}.", refusal));
    if (refusal.empty() || store::number_in(row, "made_at") < now() - millis(24h)) {
      platform.database.run("DELETE FROM alerts WHERE id = $1", {id});
      continue;
    }
    const Millis pause = millis(2s) << std::min<std::int64_t>(store::number_in(row, "attempts"), 8);
    platform.database.run("UPDATE alerts SET attempts = attempts + 1, next_attempt_at = $2 WHERE id = $1",
                          {id, now() + pause});
    return;
  }
}

}  // namespace platen::hosting
