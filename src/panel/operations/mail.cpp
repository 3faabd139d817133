// Outgoing mail: its state, its log and its queue.

#include <fmt/format.h>

#include "hosting/mail/delivery.h"
#include "hosting/mail/log.h"
#include "hosting/servers/applying.h"
#include "hosting/site_code.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Server;

Server server_in(const Call& call) {
  return call.platform().servers.get(call.number("serverId").value_or(hosting::first_server));
}

Reply show_status(Call& call) {
  Array servers = hosting::on_each_server(
      call.platform(), [&](const Server& server) { return hosting::mail_status(call.platform(), server); });
  for (Json& server : servers) server.as_object().emplace("ok", false);
  Array suspended;
  for (
      const auto& row : call.platform().database.run(
          R"(SELECT slug AS "siteSlug", mail_suspension AS reason FROM hosted_sites JOIN sites ON id = site_id WHERE mail_suspension <> '' ORDER BY slug)")) {
    suspended.emplace_back(row);
  }
  return {.body = Object{{"servers", servers},
                         {"hourlyLimit", call.platform().preferences.get("mailHourlyLimit")},
                         {"suspended", suspended}}};
}

hosting::MailSearch search_in(const Call& call) {
  hosting::MailSearch search{.site_ids = call.caller().sites,
                             .status = call.text("status"),
                             .server_id = call.number("serverId"),
                             .text = call.text("search"),
                             .since = now() - millis(std::chrono::hours(call.number("hours").value())),
                             .limit = call.number("limit").value_or(0),
                             .offset = call.number("offset").value_or(0)};
  if (!call.text("siteSlug").empty()) search.site_ids = {call.site_named(call.text("siteSlug")).id};
  return search;
}

Reply ingest(Call& call) {
  return {.body = Object{{"servers", hosting::on_each_server(call.platform(), [&](const Server& server) {
                            return Object{{"lines", hosting::ingest_mail(call.platform(), server.id,
                                                                         call.request().cancelled)}};
                          })}}};
}

Reply show_queue(Call& call) {
  const auto only = call.number("serverId") ? std::optional(server_in(call).id) : std::nullopt;
  Array items;
  Array errors;
  for (const Json& found : hosting::on_each_server(call.platform(), [&](const Server& server) {
         return Object{{"items", only.value_or(server.id) == server.id
                                     ? hosting::mail_queue(call.platform(), server)
                                     : Array()}};
       })) {
    for (const Json& item : items_of(at(found, "items"))) items.push_back(item);
    if (!at(found, "error").is_null()) errors.push_back(found);
  }
  return {.body = Object{{"items", items}, {"errors", errors}}};
}

Reply flush(Call& call) {
  const hosting::Place place = call.platform().on(server_in(call).id);
  const auto waiting = items_of(place.call("mail.queue")).size();
  place.call("mail.flush");
  return {.body = Object{{"attempted", waiting}}};
}

Reply discard(Call& call) {
  const hosting::Platform& platform = call.platform();
  const Server server = server_in(call);
  Array ids;
  for (const Json& message : hosting::mail_queue(platform, server)) {
    if (call.text("queueId") == "ALL" || at(message, "queueId") == call.input("queueId"))
      ids.push_back(at(message, "queueId"));
  }
  if (ids.empty() && call.text("queueId") == "ALL") return {};
  if (ids.empty())
    throw Error(404, fmt::format("No message {} is waiting.", call.text("queueId")),
                "GET /api/mail/queue lists them.");
  platform.on(server.id).call("mail.discard", {{"ids", ids}});
  hosting::ingest_mail(platform, server.id, {});
  for (const Json& id : ids) {
    hosting::record_mail_event(
        platform, server.id,
        Object{{"queueId", id}, {"status", "rejected"}, {"detail", "Discarded by " + call.caller().name}});
  }
  return {};
}

Reply send_test(Call& call) {
  const hosting::Platform& platform = call.platform();
  const Server server = server_in(call);
  const std::string subject = call.text("subject");
  Strings words;
  for (std::string_view rest = subject; !rest.empty(); rest.remove_prefix(byte_offset(rest, 11))) {
    words.push_back(fmt::format("=?UTF-8?B?{}?=", to_base64(rest.substr(0, byte_offset(rest, 11)))));
  }
  const std::string message = fmt::format(
      "From: {}\nTo: {}\nSubject: {}\nAuto-Submitted: auto-generated\n\nThis is a test of the mail of "
      "Platen's server {}.\n",
      call.text("from"), call.text("to"), join(words, "\n "), server.id);
  const std::string answer =
      hosting::send_mail(platform, server.id, call.text("from"), message, call.request().cancelled);
  const bool is_relayed = hosting::mail_mode(platform, server.id) == "relay";
  const std::string queue_id = is_relayed ? answer.substr(answer.rfind(' ') + 1) : random_uuid();
  hosting::record_mail_event(platform, server.id,
                             Object{{"queueId", queue_id},
                                    {"siteId", 0},
                                    {"sender", call.input("from")},
                                    {"recipient", lower(call.text("to"))},
                                    {"status", is_relayed ? "queued" : "sent"},
                                    {"detail", answer}});
  return {.body = Object{{"accepted", true}, {"detail", answer}, {"queueId", queue_id}}};
}

Reply set_suspension(Call& call) {
  const std::string given = trim(call.text("reason"));
  const std::string reason = !call.flag("suspended") ? ""
                             : given.empty()         ? fmt::format("{} suspended it.", call.caller().name)
                                                     : given;
  hosting::suspend_mail(call.platform(), call.site(), reason);
  return {.body = Object{{"mailSuspended", !reason.empty()}, {"reason", or_null(reason)}}};
}

Reply try_wp_mail(Call& call) {
  return {.body = hosting::run_task(call.platform(), call.site(),
                                    {.name = "test-mail", .input = call.body(), .with_plugins = true},
                                    hosting::after(hosting::request_time, call.request().cancelled))};
}

const std::string server_id = R"("serverId": {"type": "integer", "minimum": 1})";
const std::string hours = R"("hours": {"type": "integer", "minimum": 1, "maximum": 720, "default": )";

}  // namespace

Declarations site_mail_operations() {
  return {{.endpoint = "PUT /api/sites/:slug/mail-suspension",
           .summary = "Stop a site's mail, or let it go again, as after it has passed its hourly limit.",
           .level = Level::full,
           .tool = Tool::dangerous,
           .needs = Needs::hosted,
           .body = R"({"suspended": {"type": "boolean"}, "reason": {"type": "string", "maxLength": 300}})",
           .required = {"suspended"},
           .returns = "{mailSuspended, reason}",
           .handler = set_suspension}};
}

Declarations test_mail_operations() {
  return {
      {.endpoint = "POST /api/sites/:slug/wp/test-email",
       .summary = "Have a site send a mail with wp_mail(). GET /api/mail/messages tells whether it arrived.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .body = fmt::format(R"({{"to": {}}})", email_address),
       .required = {"to"},
       .returns = "{accepted, detail}",
       .per_minute = 30,
       .handler = try_wp_mail}};
}

Declarations mail_operations() {
  return {
      {.endpoint = "GET /api/mail/status",
       .summary = "Show how each server sends mail, whether that works, and which sites are suspended.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{servers: [{mode, ok, detail, hostname, queued}], hourlyLimit, suspended}",
       .list = "servers",
       .whole_panel = true,
       .handler = show_status},
      {.endpoint = "GET /api/mail/messages",
       .summary = "List what became of each mail, by recipient, newest first.",
       .level = Level::read,
       .tool = Tool::get,
       .query = R"({"siteSlug": {"type": "string"}, "search": {"type": "string", "maxLength": 200},
                    "limit": {"type": "integer", "minimum": 1, "maximum": 500, "default": 100},
                    "status": {"type": "string", "enum": )" +
                dump(array_of(hosting::mail_statuses())) + "}," + server_id + "," + hours + "720}}",
       .returns = "{items: [{siteSlug, from, to, status, detail, queueId, createdAt}], total}",
       .list = "items",
       .handler_pages = true,
       .handler =
           [](Call& call) { return Reply{.body = hosting::find_mail(call.platform(), search_in(call))}; }},
      {.endpoint = "GET /api/mail/stats",
       .summary = "Count the recipients of mail by outcome, hour and site.",
       .level = Level::read,
       .tool = Tool::get,
       .query = "{" + hours + "24}}",
       .returns = "{totals, byHour, bySite}",
       .list = "byHour",
       .handler =
           [](Call& call) { return Reply{.body = hosting::mail_stats(call.platform(), search_in(call))}; }},
      {.endpoint = "POST /api/mail/ingest",
       .summary = "Read the servers' logs of mail now. That happens each minute by itself.",
       .level = Level::manage,
       .tool = Tool::change,
       .returns = "{servers: [{serverId, lines}]}",
       .whole_panel = true,
       .handler = ingest},
      {.endpoint = "GET /api/mail/queue",
       .summary = "List the messages that wait in the relays, and why.",
       .level = Level::read,
       .tool = Tool::get,
       .query = "{" + server_id + "}",
       .returns = "{items: [{serverId, queueId, siteSlug, from, recipients}], total, errors}",
       .list = "items",
       .whole_panel = true,
       .handler = show_queue},
      {.endpoint = "POST /api/mail/queue/:serverId/flush",
       .summary = "Have a relay try all its waiting messages now.",
       .level = Level::manage,
       .tool = Tool::change,
       .parameters = "{" + server_id + "}",
       .returns = "{attempted}",
       .whole_panel = true,
       .handler = flush},
      {.endpoint = "DELETE /api/mail/queue/:serverId/:queueId",
       .summary = "Discard a waiting message for good, or with the id ALL every one.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .parameters =
           "{" + server_id + R"(, "queueId": {"type": "string", "pattern": "^[A-Za-z0-9]{1,40}$"}})",
       .returns = "Nothing",
       .status = 204,
       .whole_panel = true,
       .handler = discard},
      {.endpoint = "POST /api/mail/test",
       .summary = "Send a test mail from a server, without WordPress.",
       .level = Level::full,
       .tool = Tool::change,
       .body = fmt::format(
           R"({{"from": {0}, "to": {0}, {1}, "subject": {{"type": "string", "pattern": "^\\PC{{1,200}}$", "default": "A test by Platen"}}}})",
           email_address, server_id),
       .required = {"from", "to"},
       .returns = "{accepted, detail, queueId}",
       .whole_panel = true,
       .per_minute = 30,
       .handler = send_test},
  };
}

}  // namespace platen::panel
