#include "hosting/mail/log.h"

#include <boost/json/value_from.hpp>
#include <fmt/format.h>

#include <map>

#include "hosting/alerts.h"
#include "hosting/servers/applying.h"

namespace platen::hosting {
namespace {

using store::number_in;
using store::text_in;

constexpr Millis hour = 3'600'000;
constexpr std::chrono::days time_kept{30};

// A row without a site is a notice of Postfix's own, or waits for its site's line. The panel's are of site 0.
const std::string matching =
    " FROM mail_messages LEFT JOIN sites ON sites.id = site_id WHERE site_id IS NOT NULL AND ($1 = 'null' OR "
    "site_id IN "
    "(SELECT CAST(value AS BIGINT) FROM json_each($1))) AND $2 IN ('', status) AND coalesce(server_id = $3, "
    "true) AND "
    "instr(lower(sender || ' ' || recipient || ' ' || queue_id || ' ' || detail), $4) > 0 AND made_at >= $5";

std::string sites_in(const MailSearch& search) {
  return search.site_ids ? dump(boost::json::value_from(*search.site_ids)) : "null";
}

void suspend_over_limit(const Platform& platform, std::int64_t server_id, std::int64_t site_id) {
  const auto site = platform.records.find(site_id);
  if (!site || site->server_id != server_id || !site->mail_suspension.empty()) return;
  const std::string reason = fmt::format("It passed the limit of {} recipients an hour.",
                                         platform.preferences.number("mailHourlyLimit"));
  platform.database.run("UPDATE hosted_sites SET mail_suspension = $2 WHERE site_id = $1", {site_id, reason});
  raise_alert(platform, "mail.suspended", site->slug,
              fmt::format("The mail of {} is suspended. {}", site->slug, reason));
}

Object no_counts() {
  Object counts;
  for (const auto& status : mail_statuses()) counts[status] = 0;
  counts["total"] = 0;
  return counts;
}

}  // namespace

const Strings& mail_statuses() {
  static const Strings all{"queued", "sent", "deferred", "bounced", "expired", "rejected"};
  return all;
}

void record_mail_event(const Platform& platform, std::int64_t server_id, const Json& event) {
  const auto time = integer_of(at(event, "time")).value_or(now());
  const std::string queue_id = text_of(at(event, "queueId"));
  const std::string status = text_of(at(event, "status"));
  const std::string detail = text_of(at(event, "detail"));
  if (at(event, "recipient").is_null()) {
    platform.database.run(
        "UPDATE mail_messages SET status = $3, updated_at = $4, detail = coalesce(nullif($5, ''), detail) "
        "WHERE server_id = $1 AND queue_id = $2 AND status IN ('queued', 'deferred')",
        {server_id, queue_id, status, time, detail});
    return;
  }
  // The relay may log a delivery before the message's handing in is logged.
  const auto site_id = integer_of(at(event, "siteId"));
  const std::string sender = text_of(at(event, "sender"));
  platform.database.run(
      "INSERT INTO mail_messages (server_id, queue_id, recipient, status, detail, made_at, updated_at) "
      "VALUES ($1, $2, $3, $4, $5, $6, $6) ON CONFLICT (server_id, queue_id, recipient) DO " +
          std::string(site_id ? "NOTHING" : "UPDATE SET status = $4, detail = $5, updated_at = $6"),
      {server_id, queue_id, text_of(at(event, "recipient")), status, detail, time});
  if (site_id) {
    platform.database.run(
        "UPDATE mail_messages SET site_id = $3, sender = $4 WHERE server_id = $1 AND queue_id = $2 AND "
        "site_id IS NULL",
        {server_id, queue_id, site_id, sender});
  }
}

std::int64_t ingest_mail(const Platform& platform, std::int64_t server_id, const Cancelled& cancelled) {
  std::int64_t count = 0;
  applying(platform, server_id, "mail-log", [&] {
    for (bool more = true; more;) {
      const Json news = platform.on(server_id).call(
          "mail.read", {{"cursors", note_of(platform, server_id, "mailCursors")}}, {.cancelled = cancelled});
      platform.database.transaction([&] {
        for (const Json& event : items_of(at(news, "events"))) record_mail_event(platform, server_id, event);
        set_note(platform, server_id, "mailCursors", at(news, "cursors"));
      });
      for (const Json& id : items_of(at(news, "overLimit")))
        suspend_over_limit(platform, server_id, id.as_int64());
      count += std::ssize(items_of(at(news, "events")));
      more = is_true(at(news, "more"));
    }
  });
  return count;
}

Object find_mail(const Platform& platform, const MailSearch& search) {
  const std::string sites = sites_in(search);
  const std::string text = lower(search.text);
  const auto rows = platform.database.run(
      R"(SELECT mail_messages.id, server_id AS "serverId", slug AS "siteSlug", queue_id AS "queueId", nullif(sender, '') AS "from",
                recipient AS "to", status, detail, made_at AS "createdAt", updated_at AS "updatedAt")" +
          matching + " ORDER BY mail_messages.id DESC LIMIT $6 OFFSET $7",
      {sites, search.status, search.server_id, text, search.since, search.limit, search.offset});
  const auto total = platform.database.number("SELECT count(*)" + matching,
                                              {sites, search.status, search.server_id, text, search.since});
  return {{"items", Array(rows.begin(), rows.end())}, {"total", or_null(total)}};
}

Object mail_stats(const Platform& platform, const MailSearch& search) {
  Object totals = no_counts();
  std::map<Millis, Object> hours;
  for (Millis start = search.since / hour * hour; start <= now(); start += hour) hours[start] = no_counts();
  std::map<std::string, Object> sites;
  for (const auto& row :
       platform.database.run("SELECT made_at / 3600000 AS place, slug, status, count(*) AS number" +
                                 matching + " GROUP BY 1, 2, 3",
                             {sites_in(search), "", std::nullopt, "", search.since})) {
    for (Object* counts :
         {&totals, &hours.try_emplace(number_in(row, "place") * hour, no_counts()).first->second,
          &sites.try_emplace(text_in(row, "slug"), no_counts()).first->second}) {
      for (const std::string& name : {text_in(row, "status"), std::string("total")})
        (*counts)[name].as_int64() += number_in(row, "number");
    }
  }
  const auto labelled = [](const char* label, const Json& value, const Object& counts) {
    Object entry{{label, value}};
    assign(entry, counts);
    return entry;
  };
  return {
      {"totals", totals},
      {"byHour", array_from(hours, [&](const auto& one) { return labelled("ts", one.first, one.second); })},
      {"bySite", array_from(sites, [&](const auto& one) {
         return labelled("siteSlug", or_null(one.first), one.second);
       })}};
}

Array mail_queue(const Platform& platform, const Server& server) {
  const Json waiting = platform.on(server.id).call("mail.queue");
  if (!is_blank(waiting)) ingest_mail(platform, server.id, {});
  return array_from(items_of(waiting), [&](const Json& message) {
    const auto rows = platform.database.run(
        "SELECT slug FROM mail_messages JOIN sites ON sites.id = site_id WHERE server_id = $1 AND queue_id = "
        "$2 LIMIT 1",
        {server.id, text_of(at(message, "queue_id"))});
    const Array recipients = array_from(items_of(at(message, "recipients")), [](const Json& one) {
      return Object{{"address", at(one, "address")}, {"reason", at(one, "delay_reason")}};
    });
    return Object{{"serverId", server.id},
                  {"queueId", at(message, "queue_id")},
                  {"siteSlug", rows.empty() ? Json() : at(rows.front(), "slug")},
                  {"queue", at(message, "queue_name")},
                  {"from", at(message, "sender")},
                  {"recipients", recipients},
                  {"sizeBytes", at(message, "message_size")},
                  {"createdAt", integer_of(at(message, "arrival_time")).value_or(0) * 1000}};
  });
}

void prune_mail(const Platform& platform) {
  platform.database.run("DELETE FROM mail_messages WHERE made_at < $1", {now() - millis(time_kept)});
}

}  // namespace platen::hosting
