#include "hosting/visit.h"

#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

#include "base/process.h"

namespace platen::hosting {
namespace {

constexpr std::size_t max_rest_body = std::size_t{64} * 1024;

http::Outgoing request_to(const Site& site, const http::Url& url, const Cancelled& cancelled) {
  http::Outgoing request{.url = url,
                         .via = site.address.via,
                         .visitor_password = site.address.visitor_password,
                         .max_bytes = megabyte + 1,  // The last byte tells that there is more.
                         .clips = true,
                         .timeout = std::chrono::seconds(30),
                         .cancelled = cancelled};
  if (site.is_hosted()) request.headers.add("Cache-Control", "no-cache");
  if (!site.address.user_agent.empty()) request.headers.add("User-Agent", site.address.user_agent);
  return request;
}

std::optional<http::Response> get(const Platform& platform, const Site& site, const std::string& path,
                                  const Cancelled& cancelled) {
  return visit(platform, site, http::Url::parse(site.address.url + path).value(), {}, cancelled);
}

/// A site that asks for a password is up.
bool is_up(const std::optional<http::Response>& page) {
  return page && (page->status < 400 || page->status == 401 || page->status == 403);
}

Object describe(http::Response response, Millis duration) {
  const bool truncated = response.body.size() > megabyte;
  if (truncated) response.body.resize(megabyte);
  Object headers;
  for (const auto& field : response.headers.fields) {
    headers[lower(field.first)] = response.headers.get(field.first);
  }
  const std::string type = response.headers.get("Content-Type");
  const auto json = contains(type, "json") ? try_parse_json(response.body) : std::nullopt;
  const auto status = boost::beast::http::int_to_status(static_cast<unsigned>(response.status));
  return {{"status", response.status},
          {"statusText", std::string(boost::beast::http::obsolete_reason(status))},
          {"contentType", or_null(type)},
          {"headers", headers},
          {"body", json.value_or(Json(valid_utf8(response.body)))},
          {"truncated", truncated},
          {"sizeBytes", response.body.size()},
          {"durationMs", duration},
          {"error", nullptr}};
}

}  // namespace

std::string Verdict::words() const {
  return http_status ? fmt::format("answers {}", *http_status) : "does not answer";
}

std::optional<http::Response> visit(const Platform& platform, const Site& site, const http::Url& url,
                                    const http::Headers& headers, const Cancelled& cancelled) {
  http::Outgoing request = request_to(site, url, cancelled);
  for (const auto& [name, value] : headers.fields) request.headers.add(name, value);
  request.max_bytes = 8 * megabyte;
  try {
    return platform.http.send(request);
  } catch (const http::Failure& failure) {
    if (failure.kind == http::Failure::Kind::cancelled) throw Interrupted();
    return std::nullopt;
  }
}

Verdict probe(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  const Millis began = now();
  const auto home = get(platform, site, "/", cancelled);
  const Millis duration = now() - began;
  if (home && site.is_hosted() && home->headers.has("X-Platen-Updating")) {
    return {site.health.up.value_or(true), site.health.http_status};
  }
  const bool in_maintenance = home && home->headers.has("X-Platen-Maintenance");
  Verdict verdict{.up = is_up(in_maintenance ? get(platform, site, "/wp-login.php", cancelled) : home)};
  if (home) verdict.http_status = home->status;
  platform.records.save_probe(site.id, verdict.up, verdict.http_status,
                              home ? std::optional(duration) : std::nullopt);
  return verdict;
}

void run_cron(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  get(platform, site, "/wp-cron.php", cancelled);
}

void check_rest_call(const Object& call) {
  wordpress::parse_request("GET", text_of(at(call, "route")));
  if (at(call, "body").is_null()) return;
  if (at(call, "method") == "GET") {
    throw Error(400, "A GET takes no body.", "Put its parameters in the route, or give a method.");
  }
  if (dump(at(call, "body")).size() > max_rest_body) {
    throw Error(400, "The body is over 64 KiB.", "Send less at a time.");
  }
}

Object relay_rest(const Platform& platform, const Site& site, const Object& call,
                  std::chrono::seconds timeout, const Cancelled& cancelled) {
  const auto route = wordpress::parse_request(text_of(at(call, "method")), text_of(at(call, "route")));
  http::Outgoing request = request_to(site, wordpress::url_of(site.address.rest_root, route), cancelled);
  const std::string body = at(call, "body").is_null() ? "" : dump(at(call, "body"));
  request.method = route.method;
  request.body = body;
  request.timeout = timeout;
  request.headers.add("Accept", "application/json");
  if (!body.empty()) request.headers.add("Content-Type", "application/json");
  if (site.is_hosted()) request.headers.add("X-Forwarded-Proto", "https");
  if (const Json& auth = at(call, "auth"); !auth.is_null()) {
    request.headers.add("Authorization", "Basic " + to_base64(text_of(at(auth, "username")) + ":" +
                                                              text_of(at(auth, "applicationPassword"))));
  }

  const Millis began = now();
  try {
    const http::Response response = platform.http.send(request);
    return describe(response, now() - began);
  } catch (const http::Failure& failure) {
    if (failure.kind == http::Failure::Kind::cancelled) throw Interrupted();
    throw Error(502, fmt::format("{} gave no reply: {}.", site.slug, failure.what()),
                failure.sent ? "It may have acted on the request: check before you repeat it."
                             : "Check that it is running.");
  }
}

}  // namespace platen::hosting
