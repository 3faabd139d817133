#include "hosting/outside.h"

#include <fmt/format.h>

#include "base/files.h"

namespace platen::hosting {
namespace {

std::string public_key(const std::string& written, const char* setting) {
  constexpr std::size_t size = 32;
  std::string digits;
  for (const auto& part : split(replace_all(written, "-----", "\n"), "\n")) {
    if (!part.ends_with("PUBLIC KEY")) digits += part;
  }
  // In PEM, twelve bytes say what kind of key it is.
  const std::string key = from_base64(digits).value_or("");
  if (key.size() != size && key.size() != size + 12) {
    throw Error(502, fmt::format("{} is not an Ed25519 public key", setting));
  }
  return key.substr(key.size() - size);
}

}  // namespace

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

Signed fetch_signed(const Platform& platform, const std::string& address, const std::string& key,
                    const char* setting, const Cancelled& cancelled) {
  const auto fetch = [&](const char* ending, const char* what) {
    auto response = ask_outside(platform, address + ending, cancelled);
    if (response.status != 200) throw Error(502, fmt::format("{} answers {}", what, response.status));
    return std::move(response.body);
  };
  const std::string raw_key = public_key(key, setting);
  const std::string bytes = fetch("", "it");
  const Json signature = try_parse_json(fetch(".sig", "its signature")).value_or(nullptr);
  if (!is_signed(bytes, from_base64(text_of(at(signature, "signature"))).value_or(""), raw_key)) {
    throw Error(502, fmt::format("its signature is not one by {}", setting));
  }
  return {try_parse_json(without_bom(bytes)).value_or(nullptr), at(signature, "keyId")};
}

}  // namespace platen::hosting
