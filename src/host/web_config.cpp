#include "host/web_config.h"

#include "base/text.h"
#include "host/web_routes.h"

namespace platen::host {
namespace {

/// The log has no headers, since any of them may hold a secret, and Caddy can leave out only all or named
/// ones. What traffic is counted by goes in the one field of the log that can be set, the user's id.
Json note_for_log() {
  return parse_json(R"j({"handle": [{"handler": "map", "destinations": ["{http.auth.user.id}"],
    "source": "{http.response.header.Content-Type}\n{http.request.header.Referer}\n{http.request.header.User-Agent}",
    "mappings": [{"input_regexp": "^(text/html)?.*\n(?:https?://(?:[^/\n]*@)?([\\w.-]+))?.*\n(.*)", "outputs": ["${1} ${2} ${3}"]}]}]})j");
}

std::int64_t port_of(const std::string& address) {
  return parse_integer(address.substr(address.rfind(':') + 1)).value();
}

/// The authority checks a name at `address`, by the challenge "http" or "tls-alpn".
Object certificate_policy(const Object& wanted, const char* challenge, const std::string& address) {
  const Json& acme = at(wanted, "acme");
  Object issuer{{"module", "internal"}};
  if (!acme.is_null()) {
    Object challenges{{"http", Object{{"disabled", true}}},
                      {"tls-alpn", Object{{"disabled", true}}},
                      {"bind_host", address.substr(0, address.rfind(':'))}};
    challenges[challenge] = Object{{"alternate_port", port_of(address)}};
    issuer = {{"module", "acme"}, {"ca", at(acme, "directory")}, {"challenges", challenges}};
    if (!is_blank(at(acme, "email"))) issuer["email"] = at(acme, "email");
    if (!is_blank(at(wanted, "root"))) issuer["trusted_roots_pem_files"] = one("/etc/platen/acme-root.pem");
  }
  return {{"issuers", one(issuer)}};
}

Object certificates_for(const Strings& names, const Object& wanted) {
  const Strings listen = texts_of(at(wanted, "listen"));
  Array policies;
  // Platen's own name needs no port but that of HTTPS.
  if (const Json& panel = at(wanted, "panel", "host"); !is_blank(panel)) {
    Object policy = certificate_policy(wanted, "tls-alpn", listen.back());
    policy["subjects"] = one(panel);
    policies.emplace_back(std::move(policy));
  }
  policies.emplace_back(certificate_policy(wanted, "http", listen.front()));
  Object certificates{{"automate", array_of(names)}};
  if (!is_blank(at(wanted, "wildcards"))) certificates["load_pem"] = at(wanted, "wildcards");
  return {{"certificates", certificates}, {"automation", Object{{"policies", policies}}}};
}

/// Platen's own address, over HTTPS alone.
Array panel_routes(const Json& panel, const Json& gateway) {
  Object redirect = plain_answer(308, "");
  redirect["headers"] = Object{{"Location", one(Json(text_of(at(panel, "url")) + "{http.request.uri}"))}};
  const Json only_https = parse_json(
      R"({"handler": "headers", "response": {"set": {"Strict-Transport-Security": ["max-age=31536000"]}}})");
  const Json packing = parse_json(R"({"handler": "encode", "encodings": {"gzip": {}},
                                      "match": {"headers": {"Content-Type": ["application/json*"]}}})");
  const Object proxy{
      {"handler", "reverse_proxy"}, {"flush_interval", -1}, {"upstreams", one(Object{{"dial", gateway}})}};
  const Array host = one(at(panel, "host"));
  return {route(one(Object{{"host", host}, {"protocol", "https"}}), {only_https, packing, proxy}),
          route(one(Object{{"host", host}}), one(redirect))};
}

Json log_encoder() {
  return parse_json(R"({"format": "filter", "wrap": {"format": "json"}, "fields": {
    "request>uri": {"filter": "regexp", "value": "${1}hidden",
                    "regexp": "(?i)([?&][^=&]*(?:platen_login|key|token|secret|pass|nonce)[^=&]*=)[^&]*"},
    "request>headers": {"filter": "delete"},
    "resp_headers": {"filter": "delete"}}})");
}

}  // namespace

Object caddy_config(const Object& wanted) {
  Object logs{{"default",
               Object{{"level", "WARN"}, {"encoder", log_encoder()}, {"exclude", one("http.log.access")}}}};
  Object logger_names;
  const Object gateway = gateway_proxy(wanted);
  const std::string panel = text_of(at(wanted, "panel", "host"));
  Array routes = panel.empty() ? Array() : panel_routes(at(wanted, "panel"), at(wanted, "gateway"));
  routes.push_back(note_for_log());
  Strings secured = split(panel, " ");
  for (const Json& site : items_of(at(wanted, "sites"))) {
    const std::string slug = text_of(at(site, "slug"));
    const std::string logger = "site-" + slug;
    logs[logger] = Object{{"writer", Object{{"output", "file"},
                                            {"filename", "/logs/" + slug + "/access.log"},
                                            {"roll_size_mb", 10},
                                            {"roll_keep", 5},
                                            {"roll_gzip", false}}},
                          {"encoder", log_encoder()},
                          {"include", one(Json("http.log.access." + logger))}};
    for (const auto& domain : texts_of(at(site, "domains"))) logger_names[domain] = logger;
    Array handlers = one(Object{{"handler", "vars"}, {"site", slug}});
    if (!at(site, "forward").is_null()) handlers.emplace_back(forwarding(at(site, "forward")));
    if (const std::string password = text_of(at(site, "password")); !password.empty()) {
      handlers.emplace_back(password_gate(password, !gateway.empty()));
    }
    routes.emplace_back(route(one(Object{{"host", at(site, "domains")}}), handlers));
    secured = united(secured, texts_of(at(site, "secured")));
  }
  routes.emplace_back(route(parse_json(R"([{"vars_regexp": {"{http.vars.site}": {"pattern": "^$"}}}])"),
                            one(plain_answer(404, "No site has this name.\n"))));
  for (Json& shared : site_routes(gateway)) routes.push_back(std::move(shared));

  const std::string http_address = texts_of(at(wanted, "listen")).at(0);
  Object server{{"listen", at(wanted, "listen")},
                {"protocols", Array{"h1", "h2"}},
                {"automatic_https", Object{{"disable", true}}},
                {"read_header_timeout", "30s"},
                {"logs", Object{{"logger_names", logger_names}}},
                {"routes", routes}};
  Object apps;
  if (!secured.empty() || !is_blank(at(wanted, "wildcards"))) {
    server["tls_connection_policies"] = one(Object());
    apps["tls"] = certificates_for(secured, wanted);
    // Or a client that names one host for TLS could ask for a site that is on loopback only.
    server["strict_sni_host"] = true;
    if (at(wanted, "acme").is_null()) {
      apps["pki"] = parse_json(R"({"certificate_authorities": {"local": {"install_trust": false}}})");
    }
  }
  apps["http"] = Object{
      {"http_port", port_of(http_address)}, {"grace_period", "5s"}, {"servers", Object{{"sites", server}}}};
  return {
      {"admin",
       parse_json(
           R"({"listen": "unix//run/caddy/admin.sock", "origins": ["localhost"], "config": {"persist": false}})")},
      {"logging", Object{{"logs", logs}}},
      {"apps", apps}};
}

}  // namespace platen::host
