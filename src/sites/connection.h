#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "base/cache.h"
#include "sites/sites.h"
#include "wordpress/account.h"
#include "wordpress/index.h"

namespace platen::sites {

/// How old a remembered description of a site may be. Content is never remembered.
enum class Age : std::uint8_t {
  any,     ///< Up to ten minutes: for looking something up, where a miss is followed by `fresh`.
  recent,  ///< Up to 30 seconds: for listings, and for a password's verdict.
  fresh,   ///< Read during this call.
};

/// What this process remembers of one site.
struct Memory {
  static constexpr std::chrono::minutes lifetime{10};

  std::shared_ptr<wordpress::Quirks> quirks = std::make_shared<wordpress::Quirks>();
  std::atomic<std::int64_t> calls = 0;
  /// Nothing from before this time is used.
  std::atomic<std::chrono::steady_clock::time_point> outdated;
  // By credential, since what a site shows depends on who asks.
  Cache<wordpress::Account> accounts{lifetime};
  Cache<wordpress::Index> indexes{lifetime};
  Cache<Json> lists{lifetime};
};

/// One user's way to one site, for the length of one call.
class Connection {
 public:
  struct Options {
    wordpress::Credential credential;
    bool read_only = false;  ///< Send nothing but GET, whatever an ability asks.
    Cancelled cancelled;
  };

  Connection(http::Client& http, Site site, std::shared_ptr<Memory> memory, const Options& options);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  const Site& site() const { return site_; }
  /// For reading. Writes go through send().
  const wordpress::Client& rest() const { return client_; }
  wordpress::Reply send(const wordpress::Request& request);

  std::shared_ptr<const wordpress::Account> account(Age age = Age::recent);
  /// Asks the site again before it says no, as a role may just have been changed.
  bool can(std::string_view capability);

  /// Empty if the site hides it.
  std::shared_ptr<const wordpress::Index> index(Age age);
  /// The parameters that a route takes. If one of `wanted` is not among them, the index is read again.
  std::optional<Object> arguments(const std::string& route, const std::string& method,
                                  const Strings& wanted = {});
  /// By slug, each with `rest_namespace`, `rest_base`, `name`, `taxonomies`, `hierarchical` and `labels`.
  std::shared_ptr<const Json> post_types(Age age);
  /// By slug, each with `rest_namespace`, `rest_base`, `types` and `hierarchical`.
  std::shared_ptr<const Json> taxonomies(Age age);
  /// The abilities that the site's plugins publish.
  std::shared_ptr<const Json> native_abilities(Age age);

  /// Drops all that is remembered, after a change to plugins, themes or users.
  void forget();

 private:
  std::chrono::steady_clock::time_point oldest(Age age) const;

  Site site_;
  std::shared_ptr<Memory> memory_;
  wordpress::Client client_;
  bool read_only_;
  std::string user_key_;
  std::chrono::steady_clock::time_point opened_ = std::chrono::steady_clock::now();
};

/// The route of a post type's or taxonomy's items, such as "/wp/v2/posts".
std::string collection_of(const Json& type);

/// Opens connections, and keeps each site's Memory between them.
class Connections {
 public:
  Connections(http::Client& http, const Settings& settings) : http_(http), settings_(settings) {}

  /// Throws a 503 Error if the site has too many calls in flight, so that it cannot use up the server.
  std::unique_ptr<Connection> open(const Site& site, const Connection::Options& options);

 private:
  http::Client& http_;
  const Settings& settings_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Memory>> memories_;
};

}  // namespace platen::sites
