#include "hosting/mail/delivery.h"

#include <fmt/format.h>

#include <algorithm>

#include "hosting/dns/lookup.h"
#include "hosting/mail/dkim.h"
#include "hosting/outside.h"
#include "hosting/servers/applying.h"

namespace platen::hosting {
namespace {

/// Offline, only a provider on this machine is used.
Json provider(const Platform& platform) {
  const Json smtp = platform.preferences.get("smtp");
  const std::string host = text_of(at(smtp, "host"));
  return may_reach(platform.settings, contains(host, ":") ? "http://[" + host + "]" : "http://" + host)
             ? smtp
             : Json();
}

/// Why the server is not to have a relay, whatever it has installed, or "".
std::string reason_against_relay(const Platform& platform, const Server& server) {
  if (!may_look_up(platform.settings)) return "Platen is offline, so no mail leaves.";
  if (!server.is_public())
    return "A server whose sites are on loopback sends mail only through a provider. Use the smtp setting, "
           "or give it a devDomain.";
  return "";
}

Json relay_for(const Platform& platform, const Server& server) {
  if (!platform.preferences.get("smtp").is_null() || !reason_against_relay(platform, server).empty())
    return nullptr;
  return Object{{"hostname", server.mail_hostname()},
                {"resolver", platform.settings.resolver},
                {"loopbackOnly", platform.settings.offline},
                {"ipv6", contains(server.public_ip, ":")},
                {"keys", signing_keys(platform)}};
}

}  // namespace

void apply_mail(const Platform& platform, std::int64_t server_id, const Cancelled& cancelled) {
  applying(platform, server_id, "mail", [&] {
    const Json smtp = provider(platform);
    const auto limit = smtp.is_null() ? platform.preferences.number("mailHourlyLimit") : 0;
    const Array senders = array_from(platform.records.hosted_on(server_id), [&](const Site& site) {
      const Strings domains = mail_domains_of(site.domains());
      return site.on_host(
          {{"suspended", !site.mail_suspension.empty()},
           {"limit", limit},
           {"envelope", smtp.is_null() ? Json("wordpress@" + domains.front()) : at(smtp, "from")},
           {"domains", array_of(smtp.is_null() ? domains : Strings())}});
    });
    const Json mode = platform.on(server_id).call(
        "mail.configure",
        {{"smtp", smtp}, {"relay", relay_for(platform, platform.servers.get(server_id))}, {"sites", senders}},
        {.cancelled = cancelled});
    set_note(platform, server_id, "hasRelay", mode == "relay" ? Json(true) : Json());
  });
}

Object try_applying_mail(const Platform& platform, std::int64_t server_id) {
  try {
    if (relay_for(platform, platform.servers.get(server_id)).is_null() &&
        platform.records.hosted_on(server_id).empty()) {
      return {{"applied", true}, {"detail", "The server has no site and no relay."}};
    }
    mark_pending(platform, server_id, "mail");
    if (!is_true(platform.on(server_id).call("services.up", {{"unlessDown", true}})))
      throw Error(409, "Its services are stopped.");
    apply_mail(platform, server_id);
    return {{"applied", true}, {"detail", "The server has it."}};
  } catch (const Error& error) {
    return {{"applied", false},
            {"detail", fmt::format("{} It is tried again until the server has it.", error.what())}};
  }
}

std::string mail_mode(const Platform& platform, std::int64_t server_id) {
  if (!provider(platform).is_null()) return "provider";
  return platform.preferences.get("smtp").is_null() && is_true(note_of(platform, server_id, "hasRelay"))
             ? "relay"
             : "none";
}

Object mail_status(const Platform& platform, const Server& server) {
  const Json found = platform.on(server.id).call("mail.describe");
  const std::string mode = mail_mode(platform, server.id);
  Strings stopped = mode == "relay" ? Strings{"mail", "postfix", "opendkim"}
                    : mode == "provider" && !platform.records.hosted_on(server.id).empty() ? Strings{"mail"}
                                                                                           : Strings();
  std::erase_if(stopped,
                [&](const std::string& name) { return contains(texts_of(at(found, "running")), name); });
  std::string detail =
      mode == "provider" ? "Its sites send through the provider." : "Its sites send through its relay.";
  if (!stopped.empty()) detail = fmt::format("Not running: {}.", join(stopped, ", "));
  if (mode == "none") {
    detail = is_blank(at(found, "obstacle")) ? reason_against_relay(platform, server)
                                             : text_of(at(found, "obstacle"));
    if (detail.empty()) detail = "Its relay starts with its first site.";
  }
  return {{"mode", mode},
          {"ok", mode != "none" && stopped.empty()},
          {"detail", detail},
          {"hostname", server.mail_hostname()},
          {"queued", mode == "relay" ? items_of(platform.on(server.id).call("mail.queue")).size() : 0},
          {"services", at(found, "running")}};
}

std::string send_mail(const Platform& platform, std::int64_t server_id, const std::string& from,
                      const std::string& message, const Cancelled& cancelled) {
  if (!can_send_mail(platform, server_id)) try_applying_mail(platform, server_id);
  if (!can_send_mail(platform, server_id)) {
    throw Error(409, "The panel has no smtp setting, and the server no relay.",
                text_of(at(mail_status(platform, platform.servers.get(server_id)), "detail")));
  }
  return text_of(platform.on(server_id).call(
      "mail.send", {{"smtp", provider(platform)}, {"from", from}, {"message", message}},
      {.cancelled = cancelled}));
}

Strings mail_domains_of(const Strings& site_domains) {
  Strings domains;
  for (const auto& name : site_domains) {
    domains =
        united(domains,
               {name.starts_with("www.") && std::ranges::count(name, '.') > 1 ? name.substr(4) : name, name});
  }
  return domains;
}

void suspend_mail(const Platform& platform, const Site& site, const std::string& reason) {
  // Under the lock of the log, which would otherwise find the site over its limit and suspend it again.
  applying(platform, site.server_id, "mail-log", [&] {
    if (reason.empty()) platform.on(site).call("mail.resume", site.on_host());
    platform.database.run("UPDATE hosted_sites SET mail_suspension = $2 WHERE site_id = $1",
                          {site.id, reason});
  });
  apply_mail(platform, site.server_id);
}

}  // namespace platen::hosting
