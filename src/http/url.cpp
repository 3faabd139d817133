#include "http/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <memory>

#include "base/pattern.h"
#include "base/text.h"

namespace platen::http {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

/// Reads each text relative to the one before it.
std::optional<Url> read_once(std::initializer_list<std::string_view> texts) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(curl_url(), &curl_url_cleanup);
  for (const auto text : texts) {
    if (text.find('\0') != std::string_view::npos ||
        curl_url_set(parts.get(), CURLUPART_URL, replace_all(std::string(text), " ", "%20").c_str(), 0) !=
            CURLUE_OK) {
      return std::nullopt;
    }
  }
  const auto part = [&](CURLUPart name, unsigned flags = 0) {
    char* value = nullptr;
    curl_url_get(parts.get(), name, &value, flags);
    const CurlText owner(value, &curl_free);
    return std::string(value != nullptr ? value : "");
  };
  // libcurl reads a name such as "bücher.test" in the thread's locale.
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const usual = uselocale(utf8);
  const std::string host = part(CURLUPART_HOST, CURLU_PUNYCODE);
  uselocale(usual);
  Url url{.scheme = part(CURLUPART_SCHEME),
          .host = lower(host),
          .port = part(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT),
          .path = part(CURLUPART_PATH),
          .query = part(CURLUPART_QUERY),
          .has_login = !part(CURLUPART_USER).empty() || !part(CURLUPART_PASSWORD).empty()};
  if (url.host.empty() || (url.scheme != "http" && url.scheme != "https")) return std::nullopt;
  return url;
}

/// libcurl reads the address again when it is asked for, and must not then find another host in it.
std::optional<Url> read(std::initializer_list<std::string_view> texts) {
  auto url = read_once(texts);
  const auto again = url ? read_once({url->origin()}) : std::nullopt;
  return again && again->origin() == url->origin() ? url : std::nullopt;
}

using Address = std::array<unsigned char, 16>;

/// IPv4 addresses come mapped into IPv6.
std::optional<Address> read_address(const std::string& text) {
  Address address{};
  const std::string mapped = contains(text, ":") ? text : "::ffff:" + text;
  if (inet_pton(AF_INET6, mapped.c_str(), address.data()) != 1) return std::nullopt;
  return address;
}

bool in_network(const Address& address, const std::string& network) {
  const Strings parts = split(network, "/");
  const Address first = read_address(parts[0]).value();
  const auto bits =
      static_cast<std::size_t>(parse_integer(parts[1]).value() + (contains(network, ":") ? 0 : 96));
  for (std::size_t bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ first[bit / 8]) & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

}  // namespace

std::optional<Url> Url::parse(std::string_view text) {
  return read({text});
}

std::optional<Url> Url::resolve(std::string_view reference) const {
  return read({text(), reference});
}

std::string Url::origin() const {
  return scheme + "://" + host + (port.empty() ? "" : ":" + port);
}

std::string Url::text() const {
  return origin() + path + (query.empty() ? "" : "?" + query);
}

bool Url::is_loopback() const {
  static const Pattern loopback(R"((.+\.)?localhost|127(\.\d{1,3}){3}|\[::1\])");
  return loopback.matches(host);
}

std::string percent_encode(std::string_view text) {
  if (text.empty()) return {};
  return CurlText(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), &curl_free).get();
}

std::string percent_decode(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const CurlText decoded(curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size),
                         &curl_free);
  return {decoded.get(), static_cast<std::size_t>(size)};
}

std::string encode_query(const Query& query) {
  Strings pairs;
  for (const auto& [name, value] : query) pairs.push_back(percent_encode(name) + "=" + percent_encode(value));
  return join(pairs, "&");
}

Query decode_query(std::string_view text) {
  Query query;
  for (const auto& part : split(text, "&")) {
    const std::string pair = replace_all(part, "+", " ");
    const auto equals = pair.find('=');
    query.emplace_back(percent_decode(pair.substr(0, equals)),
                       equals == std::string::npos ? "" : percent_decode(pair.substr(equals + 1)));
  }
  return query;
}

bool is_public_address(const std::string& address) {
  // The special-purpose networks of RFC 6890, with multicast and the IPv6 networks that embed IPv4.
  static const Strings special{"0.0.0.0/8",      "10.0.0.0/8",     "100.64.0.0/10", "127.0.0.0/8",
                               "169.254.0.0/16", "172.16.0.0/12",  "192.0.0.0/24",  "192.0.2.0/24",
                               "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24",
                               "203.0.113.0/24", "224.0.0.0/3",    "2001::/23",     "2001:db8::/32",
                               "2002::/16"};
  const auto bytes = read_address(address);
  return bytes && (in_network(*bytes, "0.0.0.0/0") || in_network(*bytes, "2000::/3")) &&
         std::ranges::none_of(special, [&](const auto& network) { return in_network(*bytes, network); });
}

}  // namespace platen::http
