#include "host/web_routes.h"

#include "base/secrets.h"
#include "base/text.h"
#include "host/assets.h"
#include "http/url.h"

namespace platen::host {
namespace {

constexpr const char* gateway_path = "^/wp-json/blu/mcp/?$";

Object path_like(const char* pattern, const char* unless = nullptr) {
  Object matcher{{"path_regexp", Object{{"pattern", pattern}}}};
  if (unless != nullptr) matcher["not"] = one(path_like(unless));
  return matcher;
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

/// A proxy's way to another machine. No connection is kept: a Caddy there closes it at each new
/// configuration, under the request that is just being sent, and with TLS it would serve another name too.
Object transport() {
  return {{"protocol", "http"}, {"keep_alive", Object{{"enabled", false}}}, {"versions", one("1.1")}};
}

/// The same to a machine that must have a certificate for `name`.
Object secure_transport(const Json& name) {
  const Array roots{"/etc/ssl/certs/ca-certificates.crt", "/etc/platen/trusted.pem"};
  Object secure = transport();
  secure["tls"] = Object{{"server_name", name}, {"root_ca_pem_files", roots}};
  return secure;
}

}  // namespace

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
    proxy["transport"] = protocol == "https" ? secure_transport("{http.request.host}") : transport();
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

  routes.emplace_back(route(private_files(), one(plain_answer(404, "Not found.\n"))));
  // The first of these refuses a body of unknown length, on which PHP-FPM would wait for ever. The last asks
  // htaccess.php about a file that has an .htaccess above it, but for one in the folders that all of a site
  // shares.
  const Array php = parse_json(assets().at("php-routes.json")).as_array();
  routes.insert(routes.end(), php.begin(), php.end());
  routes.emplace_back(
      Object{{"handle", one(Object{{"handler", "file_server"}, {"index_names", one("index.html")}})}});
  return routes;
}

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

}  // namespace platen::host
