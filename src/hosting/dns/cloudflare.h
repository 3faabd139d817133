#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

struct DnsRecord {
  std::string type;
  std::string name;
  std::string content;  ///< Of a TXT record, without quotes.
  std::string id;
  bool is_ours = false;  ///< Platen made it.

  /// {type, name, content}
  Object describe() const { return {{"type", type}, {"name", name}, {"content", content}}; }
};

/// Cloudflare's API, for one piece of work. Its failures are Errors: 400 for a token that it refuses, 429 or
/// 502.
class Cloudflare {
 public:
  Cloudflare(const Platform& platform, std::string token) : platform_(platform), token_(std::move(token)) {}
  /// With the stored token. Throws a 409 Error if there is none.
  explicit Cloudflare(const Platform& platform);

  /// The id of each zone that the token reaches, by name.
  const std::map<std::string, std::string>& zones();
  /// The name of the zone that holds a name, or "".
  std::string zone_of(const std::string& name);

  /// Those of any type. These four throw a 409 Error for a name outside the zones.
  std::vector<DnsRecord> records_at(const std::string& name);
  /// Unproxied, with a TTL of five minutes, and marked as Platen's. With an id it takes that record's place.
  DnsRecord write(DnsRecord record);
  /// Changes only the content, so that its comment, TTL and proxy stay.
  void amend(const DnsRecord& record);
  void remove(const DnsRecord& record);

 private:
  Json ask(const std::string& method, const std::string& path, const Json& body = nullptr);
  Array all_pages(const std::string& path_and_query);
  std::string records_path(const std::string& name);

  const Platform& platform_;
  std::string token_;
  std::optional<std::map<std::string, std::string>> zones_;
};

bool has_dns_token(const Platform& platform);

}  // namespace platen::hosting
