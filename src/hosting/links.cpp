#include "hosting/links.h"

#include <fmt/format.h>

#include "base/pattern.h"
#include "hosting/site_code.h"

namespace platen::hosting {
namespace {

std::string authority_of(const http::Url& url) {
  return url.origin().substr(url.scheme.size() + 3);
}

/// The old site's host, port and folder, as a pattern in which `slash` and `colon` stand for those.
std::string place_of(const http::Url& url, const std::string& slash, const std::string& colon) {
  std::string place =
      R"((?:www\.)?)" + Pattern::quoted(url.host.starts_with("www.") ? url.host.substr(4) : url.host);
  if (!url.port.empty()) place += colon + url.port;
  for (const auto& folder : split(url.path, "/")) place += slash + Pattern::quoted(folder);
  // A longer name or another port is another address.
  return place + R"((?![\w-]|\.\w|)" + colon + R"(\d))";
}

}  // namespace

void rewrite_links(const Platform& platform, jobs::Run& run, const Site& site, const std::string& old_url) {
  const auto from = http::Url::parse(old_url);
  const auto to = http::Url::parse(site.address.url).value();
  if (!from || old_url == site.address.url) return;
  run.step(fmt::format("Rewriting links from {} to {}.", old_url, site.address.url));

  // A link may have either scheme or none, its slashes may be escaped as in JSON, and it may be part of
  // another.
  const Object plain{
      {"pattern", R"((?i)(?:https?:|(?<![\w:/\\]))((?:\\*/){2}))" + place_of(*from, R"(\\*/)", ":")},
      {"replacement", to.scheme + ":${1}" + authority_of(to)}};
  const Object encoded{{"pattern", "(?i)https?%3A%2F%2F" + place_of(*from, "%2F", "%3A")},
                       {"replacement", http::percent_encode(to.origin())}};
  for (const Object& form : {plain, encoded}) {
    run_for_job(platform, run, site, "rewrite the site's links",
                wp_command({"search-replace", text_of(at(form, "pattern")), text_of(at(form, "replacement")),
                            "--regex", "--all-tables", "--skip-columns=guid", "--report-changed-only",
                            "--skip-plugins", "--skip-themes"}));
  }
  run_task(platform, site, {"moved", plain}, run.cancelled());
}

}  // namespace platen::hosting
