#include "host/web_config.h"

#include "base/secrets.h"
#include "base/text.h"
#include "host/assets.h"
#include "host/machine.h"
#include "http/url.h"

namespace platen::host {
namespace {

constexpr const char* gateway_path = "^/wp-json/blu/mcp/?$";

/// A list of one, which braces around a JSON value do not always make.
Array one(const Json& value) {
  return Array(1, value);
}

Object route(const Json& matchers, const Array& handlers) {
  return {{"match", matchers}, {"handle", handlers}};
}

Object path_like(const char* pattern, const char* unless = nullptr) {
  Object matcher{{"path_regexp", Object{{"pattern", pattern}}}};
  if (unless != nullptr) matcher["not"] = one(path_like(unless));
  return matcher;
}

Object plain_answer(int status, const char* text) {
  return {{"handler", "static_response"}, {"status_code", status}, {"body", text}};
}

/// These see the path of the file that would be served, so a post may still be about wp-config.php.
Array private_files() {
  return {
      path_like(R"(/\.)", R"(^/\.well-known(/[^./][^/]*)+$)"),
      path_like(R"((?i)wp-config[^/]*$)", R"((?i)\.(png|jpe?g|gif|webp|avif|svg|css|js)$)"),
      // Source that would be sent as text: a.php.bak, a.PHP, a.inc.
      path_like(R"((?i)\.(php\d?|phtml|phar|phps|inc)([^a-z0-9/][^/]*)?$)", R"(\.php$)"),
      path_like(R"((?i)\.(sql|mysql|sqlite3?|db|dump|wpress|log|ini|env|bak|old|orig|save|swp)(\.\w+)?$)",
                R"((?i)\.(png|jpe?g|gif|webp|avif|svg|css|js|html?|pdf|php)$)"),
      path_like(R"((~|#|/error_log)$)"),
      // Outside the media library, an archive is nearly always someone's backup.
      path_like(R"((?i)\.(zip|tar|t?gz|bz2|xz|zst|7z|rar)$)", R"(^/wp-content/uploads/(\d{4}/\d\d/)?[^/]+$)"),
      path_like(R"((?i)^/wp-content/uploads/.*\.php)"),
      // WooCommerce guards these with .htaccess, which Caddy does not read.
      path_like(R"((?i)^/wp-content/uploads/(woocommerce_uploads|wc-logs)/)"),
  };
}

/// A proxy's way to another machine, which must have a certificate for `name`.
Object secure_transport(const Json& name) {
  const Array roots{"/etc/ssl/certs/ca-certificates.crt", "/etc/platen/trusted.pem"};
  // A kept connection would be used again for another name.
  return {{"protocol", "http"},
          {"keep_alive", Object{{"enabled", false}}},
          {"versions", one("1.1")},
          {"tls", Object{{"server_name", name}, {"root_ca_pem_files", roots}}}};
}

/// To a Platen on this machine, or else to its public address.
Object gateway_proxy(const Object& wanted) {
  Object proxy{{"handler", "reverse_proxy"}, {"flush_interval", -1}};
  Json host = "{http.reverse_proxy.upstream.hostport}";
  Json dial = at(wanted, "gateway");
  if (const auto url = http::Url::parse(text_of(at(wanted, "gatewayUrl")))) {
    host = url->port.empty() ? url->host : url->host + ":" + url->port;
    dial = url->host + ":" + (url->port.empty() ? "443" : url->port);
    proxy["transport"] = secure_transport(Json(url->host));
  }
  if (is_blank(dial)) return {};
  proxy["headers"] = Object{{"request", Object{{"set", Object{{"Host", one(host)}}}}}};
  proxy["upstreams"] = one(Object{{"dial", dial}});
  return proxy;
}

/// Once a site has moved, each request goes on as it came, over HTTP or HTTPS. The token vouches for its
/// address.
Object forwarding(const Json& forward) {
  const Object flag{{"root", "/sites/{http.vars.site}/etc"}, {"try_files", one("/moved")}};
  const Json visitor(text_of(at(forward, "token")) + " {http.request.remote.host}");
  Array routes;
  for (const std::string protocol : {"http", "https"}) {
    Object proxy{
        {"handler", "reverse_proxy"},
        {"flush_interval", -1},
        {"upstreams", one(Object{{"dial", at(forward, protocol)}})},
        {"headers", Object{{"request", Object{{"set", Object{{"X-Platen-Visitor", one(visitor)}}}}}}}};
    if (protocol == "https") proxy["transport"] = secure_transport("{http.request.host}");
    routes.emplace_back(route(one(Object{{"file", flag}, {"protocol", protocol}}), one(proxy)));
  }
  return {{"handler", "subroute"}, {"routes", routes}};
}

Array site_routes(const Object& gateway) {
  // One set of routes serves every site, so a hundred sites load nearly as fast as one.
  Array routes = parse_json(assets().at("site-routes.json")).as_array();
  routes.insert(routes.begin() + 1, parse_json(assets().at("page-cache-route.json")));
  if (!gateway.empty()) {
    routes.insert(routes.begin() + 1,
                  route(one(path_like(gateway_path)),
                        {Object{{"handler", "rewrite"}, {"uri", "/sites/{http.vars.site}/mcp"}}, gateway}));
  }

  Json php = parse_json(R"({"handler": "reverse_proxy", "trusted_proxies": ["127.0.0.1/32"],
                            "upstreams": [{"dial": "unix//sites/{http.vars.site}/run/php.sock"}],
                            "transport": {"protocol": "fastcgi", "split_path": [".php"], "env": {"REMOTE_USER": ""}}})");
  php.at("transport").as_object()["root"] = site_root;
  routes.emplace_back(route(private_files(), one(plain_answer(404, "Not found.\n"))));
  routes.emplace_back(route(one(path_like(R"(\.php$)")), one(php)));
  routes.emplace_back(
      Object{{"handle", one(Object{{"handler", "file_server"}, {"index_names", one("index.html")}})}});
  return routes;
}

/// The visitors of a staging copy give its password as the user "staging", and programs may give it in a
/// header. WordPress sees no password, which it would take for one of its own. The gateway checks its callers
/// itself.
Object password_gate(const std::string& password, bool has_gateway) {
  const Object as_visitor{
      {"header", Object{{"Authorization", one(Json("Basic " + to_base64("staging:" + password)))}}}};
  Array admitted{as_visitor, Object{{"header", Object{{"X-Platen-Password", one(Json(password))}}}}};
  if (has_gateway) admitted.emplace_back(path_like(gateway_path));
  Object refusal = plain_answer(401, "This is a staging copy, and needs its password.\n");
  refusal["headers"] = Object{{"WWW-Authenticate", one(R"(Basic realm="Staging")")}};
  const Json forget = parse_json(R"({"handler": "headers", "request": {"delete": ["Authorization"]}})");
  return {{"handler", "subroute"},
          {"routes",
           Array{route(one(Object{{"not", admitted}}), one(refusal)), route(one(as_visitor), one(forget))}}};
}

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
  const Object proxy{
      {"handler", "reverse_proxy"}, {"flush_interval", -1}, {"upstreams", one(Object{{"dial", gateway}})}};
  const Array host = one(at(panel, "host"));
  return {route(one(Object{{"host", host}, {"protocol", "https"}}), {only_https, proxy}),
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
