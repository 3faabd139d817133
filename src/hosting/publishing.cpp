#include "hosting/publishing.h"

#include <fmt/format.h>

#include <set>

#include "base/files.h"
#include "hosting/addresses.h"
#include "hosting/dns/wildcard.h"
#include "hosting/mail/delivery.h"
#include "hosting/outside.h"
#include "hosting/runtime.h"
#include "hosting/servers/applying.h"

namespace platen::hosting {
namespace {

Object forwarding(const Platform& platform, const Site& site) {
  const std::string address = platform.servers.get(site.move.value().target_id).public_ip;
  const std::string host = contains(address, ":") ? "[" + address + "]" : address;
  const auto rows = platform.database.run("SELECT certificates FROM moves WHERE site_id = $1", {site.id});
  return {{"http", fmt::format("{}:{}", host, platform.settings.http_port)},
          {"https", fmt::format("{}:{}", host, platform.settings.https_port)},
          {"token", forward_token(site)},
          {"certificates", rows.empty() ? "" : store::text_in(rows.front(), "certificates")}};
}

Json authority_for(const Platform& platform, const Server& server) {
  const Settings& settings = platform.settings;
  if (!may_reach(settings, settings.acme_directory)) return nullptr;
  return Object{{"directory", settings.acme_directory}, {"email", server.acme_email}};
}

Object web_wishes(const Platform& platform, const Server& server) {
  const Settings& settings = platform.settings;
  const bool is_first = server.id == first_server;
  const std::string interface = server.is_public() ? "" : "127.0.0.1";
  const std::string panel = is_first ? panel_host(settings) : "";
  bool is_secure = !panel.empty();
  std::set<std::int64_t> namers{server.id};  // The servers under whose development names its sites are.
  Array sites;
  for (const Site& site : platform.records.hosted_on(server.id)) {
    if (site.status == "deleting") continue;
    const Strings secured = secured_names(settings, server, site);
    is_secure = is_secure || !secured.empty();
    Object served{{"slug", site.slug},
                  {"domains", array_of(united(site.domains(), site.next_domains))},
                  {"secured", array_of(secured)},
                  {"password", site.address.visitor_password}};
    if (site.move) namers.insert(site.move->source_id);
    if (site.move && site.move->source_id == server.id) served["forward"] = forwarding(platform, site);
    sites.emplace_back(std::move(served));
  }
  Array wildcards;
  for (const auto id : namers) {
    if (const Object wildcard = wildcard_of(platform, platform.servers.get(id)); !wildcard.empty()) {
      wildcards.emplace_back(pick(wildcard, {"certificate", "key"}));
    }
  }
  Strings listen{fmt::format("{}:{}", interface, settings.http_port)};
  // The sites stay on loopback, if they are there, though Platen's own address is public.
  if (is_secure || !wildcards.empty()) {
    listen.push_back(
        fmt::format("{}:{}", panel.empty() || settings.offline ? interface : "", settings.https_port));
  }
  return {{"listen", array_of(listen)},
          {"gateway", is_first ? platform.preferences.get("gatewayAddress") : Json()},
          {"gatewayUrl", is_first ? "" : settings.url},
          {"acme", authority_for(platform, server)},
          {"root",
           settings.acme_root.empty() ? "" : read_file(platform.data_folder / settings.acme_root, megabyte)},
          {"panel", Object{{"host", panel}, {"url", settings.url}}},
          {"wildcards", wildcards},
          {"sites", sites}};
}

}  // namespace

void publish(const Platform& platform, std::int64_t server_id, const Cancelled& cancelled, bool asks_again) {
  applying(platform, server_id, "web", [&] {
    Object wishes = web_wishes(platform, platform.servers.get(server_id));
    wishes["asksAgain"] = asks_again;
    platform.on(server_id).call("web.configure", wishes, {.cancelled = cancelled});
  });
  apply_mail(platform, server_id, cancelled);
}

void publish(const Platform& platform, const Site& site, const Cancelled& cancelled, bool asks_again) {
  publish(platform, site.server_id, cancelled, asks_again);
  if (site.move && site.move->switched_at) mark_pending(platform, site.move->source_id, "web");
}

std::string forward_token(const Site& site) {
  return hash_of("forwarding " + site.sealed_database_password);
}

}  // namespace platen::hosting
