#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace platen::http {

/// An http or https address. The path and query stay percent-encoded.
struct Url {
  std::string scheme;
  std::string host;  ///< In lower case; an IPv6 address has its brackets.
  std::string port;  ///< Empty for the scheme's own.
  std::string path;
  std::string query;
  bool has_login = false;  ///< Whether the text had "user:password@", which is not kept.

  static std::optional<Url> parse(std::string_view text);
  /// Where a link or redirect on this page leads.
  std::optional<Url> resolve(std::string_view reference) const;

  std::string origin() const;
  std::string text() const;
  bool is_loopback() const;
};

using Query = std::vector<std::pair<std::string, std::string>>;

std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);
std::string encode_query(const Query& query);
Query decode_query(std::string_view text);

/// Whether a numeric IPv4 or IPv6 address is one on the public internet.
bool is_public_address(const std::string& address);

}  // namespace platen::http
