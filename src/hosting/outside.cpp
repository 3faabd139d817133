#include "hosting/outside.h"

#include "base/files.h"

namespace platen::hosting {

bool may_reach(const Settings& settings, const std::string& address) {
  const auto url = http::Url::parse(address);
  return url && (!settings.offline || url->is_loopback());
}

void require_online(const Platform& platform) {
  if (!may_reach(platform.settings, platform.settings.wordpress_org)) {
    throw Error(409, "Platen is offline, so nothing is fetched from wordpress.org.");
  }
}

http::Response ask_outside(const Platform& platform, const std::string& address, const Cancelled& cancelled) {
  const auto url = http::Url::parse(address);
  if (!url) throw Error(502, "its setting is no web address");
  if (!may_reach(platform.settings, address)) throw Error(502, "Platen is offline");
  try {
    return platform.http.download(
        {.url = *url, .max_bytes = 8 * megabyte, .timeout = std::chrono::seconds(15), .cancelled = cancelled},
        url->origin());
  } catch (const http::Failure& failure) {
    if (failure.kind == http::Failure::Kind::cancelled) throw Interrupted();
    throw Error(502, failure.kind == http::Failure::Kind::too_large ? "its answer is over 8 MB"
                                                                    : "it does not answer");
  }
}

}  // namespace platen::hosting
