#include "hosting/addresses.h"

#include <fmt/format.h>

#include "base/pattern.h"
#include "hosting/dns/wildcard.h"

namespace platen::hosting {
namespace {

constexpr std::size_t longest_domain = 253;

bool is_local(const std::string& name) {
  return ("." + lower(name)).ends_with(".localhost");
}

}  // namespace

bool can_secure(const Settings& settings, const Server& server, const Strings& domains) {
  const auto authority = http::Url::parse(settings.acme_directory);
  if (!authority || domains.empty() || is_local(domains.front())) return false;
  // An authority elsewhere comes to port 80.
  return authority->is_loopback() || (!settings.offline && server.is_public() && settings.http_port == 80);
}

Strings secured_names(const Settings& settings, const Server& server, const Site& site) {
  Strings names = united(
      site.is_secure ? site.own_domains : Strings(),
      site.is_secure || can_secure(settings, server, site.next_domains) ? site.next_domains : Strings());
  std::erase_if(names, is_local);
  return names;
}

void give_address(const Platform& platform, Site& site) {
  const Settings& settings = platform.settings;
  const Server namer = platform.servers.get(site.move ? site.move->source_id : site.server_id);
  site.dev_hostname = site.slug + "." + namer.dev_domain;
  const std::string host = site.own_domains.empty() ? site.dev_hostname : site.own_domains.front();
  site.is_secure = site.is_secure && !site.own_domains.empty() && !is_local(host);
  const bool is_https = site.is_secure || (site.own_domains.empty() && !wildcard_of(platform, namer).empty());
  const auto port = is_https ? settings.https_port : settings.http_port;
  const std::string url = (is_https ? "https://" : "http://") + host +
                          (port == (is_https ? 443 : 80) ? "" : fmt::format(":{}", port));
  site.address.url = site.address.home = url;
  site.address.rest_root = url + "/wp-json/";
  site.address.via = platform.servers.via_of(site.server_id);
}

Strings checked_domains(const Json& typed) {
  static const Pattern name(R"(([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]([a-z0-9-]{0,61}[a-z0-9])?)");
  Strings domains;
  for (const auto& one : texts_of(typed)) {
    const bool is_ascii = count_characters(one) == one.size();
    if (!is_ascii || !name.matches(one) || one.size() > longest_domain) {
      throw Error(400, fmt::format("\"{}\" in domains is not a domain name.", shorten(one, 100)),
                  is_ascii ? "Give the name alone, such as shop.example.com." : "Give it in its xn-- form.");
    }
    domains = united(domains, {lower(one)});
  }
  return domains;
}

void refuse_taken_names(const Platform& platform, const Site& site, const Strings& names, bool names_owner) {
  if (const auto own = http::Url::parse(platform.settings.url); own && contains(names, own->host)) {
    throw Error(409, fmt::format("{} is Platen's own address.", own->host), "Choose another name.");
  }
  for (const Site& other : platform.records.hosted()) {
    for (const auto& name : united(united(other.own_domains, other.next_domains), {other.dev_hostname})) {
      if (other.id != site.id && contains(names, name)) {
        throw Error(
            409,
            fmt::format("{} belongs to {}.", name, names_owner ? "the site " + other.slug : "another site"),
            "Choose another name, or take it from that site first.");
      }
    }
  }
}

std::string panel_host(const Settings& settings) {
  return settings.url.empty() || settings.behind_proxy ? "" : http::Url::parse(settings.url).value().host;
}

std::string dashboard_url(const Platform& platform) {
  if (!platform.settings.url.empty()) return platform.settings.url;
  const std::string served = text_of(platform.preferences.get("gatewayAddress"));
  return "http://" + (served.empty() ? platform.settings.listen : served);
}

}  // namespace platen::hosting
