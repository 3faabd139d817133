#include "gate/origin.h"

#include <fmt/format.h>

#include "base/error.h"
#include "http/url.h"

namespace platen::gate {
namespace {

/// Reads "example.com:7780" as readily as "https://example.com/".
http::Url read_address(const std::string& text) {
  const auto url = http::Url::parse(contains(text, "://") ? text : "https://" + text);
  return url && !url->has_login ? *url : http::Url{};
}

}  // namespace

void check_host_and_origin(const http::Headers& headers, const Settings& settings) {
  const http::Url host = read_address(headers.get("Host"));
  const auto is_host = [&](const auto& listed) {
    return !host.host.empty() && read_address(listed).host == host.host;
  };
  if (!host.is_loopback() && !is_host(settings.listen) && !is_host(settings.url) &&
      std::ranges::none_of(settings.hosts, is_host)) {
    throw Error(403,
                fmt::format("The host name \"{}\" is not one of this server's.", shorten(host.host, 100)),
                "If it is, add it to server.hosts.");
  }

  if (!headers.has("Origin") || (!settings.url.empty() && headers.get("Origin") == settings.url)) return;
  const http::Url origin = http::Url::parse(headers.get("Origin")).value_or(http::Url{});
  const bool origin_listed = std::ranges::any_of(settings.origins, [&](const auto& listed) {
    return !origin.host.empty() && read_address(listed).origin() == origin.origin();
  });
  // A name under .localhost may be any site that is hosted here.
  if ((!origin.is_loopback() || origin.host.ends_with(".localhost")) && !origin_listed) {
    throw Error(403, "Requests from this web origin are not allowed.",
                "If it is yours, add it to server.origins.");
  }
}

std::string own_origin(const http::Headers& headers, const Settings& settings) {
  const http::Url host = read_address("http://" + headers.get("Host"));
  const bool is_proxied = headers.has("X-Forwarded-For") || host.host == read_address(settings.url).host;
  return !settings.url.empty() && is_proxied ? settings.url : host.origin();
}

std::string client_address(const http::Headers& headers, const std::string& peer, const Settings& settings) {
  if (settings.url.empty() || http::is_public_address(peer)) return peer;
  // The proxy adds the last. Any before it are the client's own words.
  const Strings hops = split(headers.get("X-Forwarded-For"), ",");
  return hops.empty() ? peer : shorten(hops.back(), 60);
}

std::string challenge_for(const http::Headers& headers, const std::string& path, const Settings& settings) {
  Strings segments = split(path, "/");
  for (auto& segment : segments) segment = http::percent_encode(segment);
  return fmt::format(
      R"(Bearer resource_metadata="{}/.well-known/oauth-protected-resource/{}", realm="Platen")",
      own_origin(headers, settings), join(segments, "/"));
}

}  // namespace platen::gate
