// The Cloudflare token, and the wildcard certificates.

#include <fmt/format.h>

#include <ranges>

#include "base/pattern.h"
#include "hosting/addresses.h"
#include "hosting/dns/records.h"
#include "hosting/dns/wildcard.h"
#include "hosting/servers/applying.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Server;

constexpr std::size_t zones_shown = 100;

Object describe(const Call& call, const Server& server) {
  const Object wildcard = hosting::wildcard_of(call.platform(), server);
  const Json error =
      server.wants_wildcard ? hosting::note_of(call.platform(), server.id, "wildcardError") : Json();
  const char* state = !server.wants_wildcard ? "off"
                      : !wildcard.empty()    ? "active"
                      : error.is_null()      ? "pending"
                                             : "failed";
  return {{"serverId", server.id},
          {"name", server.name},
          {"devDomain", server.dev_domain},
          {"dnsProvider", or_null(server.dns_provider)},
          {"wildcard", Object{{"on", server.wants_wildcard},
                              {"state", state},
                              {"expiresAt", at(wildcard, "expiresAt")},
                              {"error", error}}}};
}

Reply show(Call& call) {
  return {.body = Object{{"provider", "cloudflare"},
                         {"tokenSet", hosting::has_dns_token(call.platform())},
                         {"servers", array_from(call.platform().servers.list(),
                                                [&](const Server& one) { return describe(call, one); })}}};
}

/// As it is copied from Cloudflare's page, or from its example of a request.
std::string token_in(const Call& call) {
  static const Pattern token(R"((?:Bearer\s+)?([\w-]{20,200}))");
  const auto parts = token.groups(trim(call.text("token"), " \t\r\n\"'"));
  if (!parts)
    throw Error(400, "token is not a Cloudflare API token.", "Make one with the template \"Edit zone DNS\".");
  return parts->front();
}

Object examine(const Call& call, hosting::Cloudflare dns) {
  Array zones;
  for (const auto& name : dns.zones() | std::views::keys | std::views::take(zones_shown))
    zones.emplace_back(name);
  if (zones.empty())
    throw Error(400, "The token reaches no zone.", "It needs the permissions Zone: Read and DNS: Edit.");
  dns.records_at(text_of(zones.front()));
  const Array dev_domains = array_from(call.platform().servers.list(), [&](const Server& server) {
    return Object{{"serverId", server.id},
                  {"devDomain", server.dev_domain},
                  {"zone", or_null(dns.zone_of(server.dev_domain))}};
  });
  return {{"ok", true},
          {"error", nullptr},
          {"zones", zones},
          {"zoneCount", dns.zones().size()},
          {"devDomains", dev_domains}};
}

Reply check(Call& call) {
  try {
    return {.body = examine(call, call.text("token").empty()
                                      ? hosting::Cloudflare(call.platform())
                                      : hosting::Cloudflare(call.platform(), token_in(call)))};
  } catch (const Error& error) {
    return {.body = Object{{"ok", false},
                           {"error", error.sentences()},
                           {"zones", Array()},
                           {"zoneCount", 0},
                           {"devDomains", Array()}}};
  }
}

Reply store_token(Call& call) {
  const Object found = examine(call, {call.platform(), token_in(call)});
  call.platform().preferences.set({{"cloudflareToken", token_in(call)}});
  return {.body = found};
}

Reply erase_token(Call& call) {
  call.platform().preferences.set({{"cloudflareToken", nullptr}});
  return show(call);
}

Reply set_wildcard(Call& call) {
  const hosting::Platform& platform = call.platform();
  const auto id = platform.servers.get(call.number("id").value()).id;
  if (call.flag("on")) {
    hosting::Cloudflare(platform).records_at(
        "_acme-challenge." +
        platform.servers.get(id).dev_domain);  // Which throws unless the token reaches it.
    platform.servers.set(id, {{"dns_provider", "cloudflare"}});
  }
  platform.servers.set(id, {{"wants_wildcard", call.flag("on") ? 1 : 0}});
  const Server server = platform.servers.get(id);
  Object answer = describe(call, server);
  answer["job"] = call.describe({hosting::order_wildcard(platform, server, call.order("", ""))}).at(0);
  return {.body = answer};
}

const std::string token_input = R"({"token": {"type": "string", "maxLength": 300}})";

}  // namespace

std::string domain_in(const Call& call, const char* input) {
  const std::string typed = trim(call.text(input), " \t\r\n.");
  try {
    return hosting::checked_domains(Array(1, Json(typed))).at(0);
  } catch (const Error& error) {
    throw Error(400, fmt::format("{} is not a domain name.", input), error.hint());
  }
}

Declarations dns_operations() {
  return for_whole_panel({
      {.endpoint = "GET /api/dns",
       .summary = "Show whether there is a Cloudflare token, and each server's wildcard certificate.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{provider, tokenSet, servers}",
       .list = "servers",
       .handler = show},
      {.endpoint = "POST /api/dns/check",
       .summary = "Try a Cloudflare token, or the stored one.",
       .level = Level::full,
       .tool = Tool::none,
       .body = token_input,
       .returns = "{ok, error, zones, zoneCount, devDomains}",
       .handler = check},
      {.endpoint = "PUT /api/dns/token",
       .summary = "Store a Cloudflare token, if it works. It is never shown again.",
       .level = Level::full,
       .tool = Tool::none,
       .body = token_input,
       .required = {"token"},
       .returns = "{ok, zones, zoneCount, devDomains}",
       .asks = true,
       .handler = store_token},
      {.endpoint = "DELETE /api/dns/token",
       .summary =
           "Erase the Cloudflare token. Records stay, and wildcard certificates are no longer renewed.",
       .level = Level::full,
       .tool = Tool::none,
       .returns = "{provider, tokenSet, servers}",
       .asks = true,
       .handler = erase_token},
      {.endpoint = "PUT /api/dns/servers/:id/wildcard",
       .summary = "Give a server's development names HTTPS, with one certificate, or take it away. A job "
                  "does the work.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .body = R"({"on": {"type": "boolean"}})",
       .required = {"on"},
       .returns = "{serverId, wildcard, job}",
       .handler = set_wildcard},
  });
}

}  // namespace platen::panel
