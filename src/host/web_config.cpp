#include "host/web_config.h"

#include "base/text.h"
#include "host/assets.h"
#include "host/machine.h"

namespace platen::host {
namespace {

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

Array site_routes(const std::string& gateway) {
  // One set of routes serves every site, so a hundred sites load nearly as fast as one.
  Array routes = parse_json(assets().at("site-routes.json")).as_array();
  if (!gateway.empty()) {
    Json proxy = parse_json(R"({"handler": "reverse_proxy", "flush_interval": -1,
                                "headers": {"request": {"set": {"Host": ["{http.reverse_proxy.upstream.hostport}"]}}}})");
    proxy.as_object()["upstreams"] = one(Object{{"dial", gateway}});
    routes.insert(routes.begin() + 1,
                  route(one(path_like("^/wp-json/blu/mcp/?$")),
                        {Object{{"handler", "rewrite"}, {"uri", "/sites/{http.vars.site}/mcp"}}, proxy}));
  }
  Json php = parse_json(R"({"handler": "reverse_proxy", "trusted_proxies": ["127.0.0.1/32"],
                            "upstreams": [{"dial": "unix//sites/{http.vars.site}/run/php.sock"}],
                            "transport": {"protocol": "fastcgi", "split_path": [".php"]}})");
  php.at("transport").as_object()["root"] = site_root;
  routes.emplace_back(route(private_files(), one(plain_answer(404, "Not found.\n"))));
  routes.emplace_back(route(one(path_like(R"(\.php$)")), one(php)));
  routes.emplace_back(
      Object{{"handle", one(Object{{"handler", "file_server"}, {"index_names", one("index.html")}})}});
  return routes;
}

/// Caddy leaves out cookies and Authorization by itself.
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
  Array routes;
  for (const Json& site : items_of(at(wanted, "sites"))) {
    const std::string slug = text_of(at(site, "slug"));
    const std::string logger = "site-" + slug;
    logs[logger] = Object{{"writer", Object{{"output", "file"},
                                            {"filename", "/logs/" + slug + "/access.log"},
                                            {"roll_size_mb", 10},
                                            {"roll_keep", 5}}},
                          {"encoder", log_encoder()},
                          {"include", one(Json("http.log.access." + logger))}};
    for (const auto& domain : texts_of(at(site, "domains"))) logger_names[domain] = logger;
    routes.emplace_back(
        route(one(Object{{"host", at(site, "domains")}}), one(Object{{"handler", "vars"}, {"site", slug}})));
  }
  routes.emplace_back(route(parse_json(R"([{"vars_regexp": {"{http.vars.site}": {"pattern": "^$"}}}])"),
                            one(plain_answer(404, "No site has this name.\n"))));
  for (Json& shared : site_routes(text_of(at(wanted, "gateway")))) routes.push_back(std::move(shared));

  const Object server{{"listen", one(at(wanted, "listen"))},
                      {"automatic_https", Object{{"disable", true}}},
                      {"read_header_timeout", "30s"},
                      {"logs", Object{{"logger_names", logger_names}}},
                      {"routes", routes}};
  return {
      {"admin",
       parse_json(
           R"({"listen": "unix//run/caddy/admin.sock", "origins": ["localhost"], "config": {"persist": false}})")},
      {"logging", Object{{"logs", logs}}},
      {"apps", Object{{"http", Object{{"grace_period", "5s"}, {"servers", Object{{"sites", server}}}}}}}};
}

}  // namespace platen::host
