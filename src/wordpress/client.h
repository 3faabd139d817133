#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "http/client.h"
#include "wordpress/reply.h"
#include "wordpress/request.h"

namespace platen::wordpress {

/// Where a site is.
struct Address {
  std::string url;        ///< Its front page as Platen reaches it, without a trailing slash.
  std::string home;       ///< The same as WordPress names it, which differs behind some proxies.
  std::string rest_root;  ///< Ends in "/wp-json/", or a like path, or in "?rest_route=/".
  std::string user_agent;
  std::string via;               ///< HOST:PORT to connect to, whatever the name in `url` leads to; or empty.
  std::string visitor_password;  ///< What a staging copy asks for.
};

struct Credential {
  std::string login;  ///< Empty for nobody.
  std::string password;
};

/// What has been learnt about a site's host. All its clients share it.
struct Quirks {
  std::atomic<bool> plain_routes = false;   ///< Only ?rest_route= works, since its permalinks were changed.
  std::atomic<bool> loses_headers = false;  ///< Plugins print so much that statuses and totals are lost.
  std::atomic<bool> only_post = false;      ///< The web server refuses PUT, PATCH and DELETE.
};

/// The address of a request's route and query, below an Address's `rest_root`.
http::Url url_of(const std::string& rest_root, const Request& request);

/// One user's calls to one site's REST API.
class Client {
 public:
  Client(http::Client& http, Address address, Credential credential,
         std::shared_ptr<Quirks> quirks = std::make_shared<Quirks>(), Cancelled cancelled = {});

  /// WordPress's reply, whether a success or an error. Throws an Error that names the cause if there is
  /// none; may_have_run() says whether WordPress may have acted all the same.
  Reply send(const Request& request) const;
  /// The body of a GET that must succeed.
  Json get(const std::string& route, Object query = {}) const;
  /// The rows of every page of a list. Throws a 413 Error if it has more than `max_rows`.
  Array get_all(const std::string& route, Object query, std::size_t max_rows) const;

  /// A file that the site names, fetched without credentials. Throws like send().
  http::Response download(const std::string& address, std::size_t max_bytes) const;

  /// The same site, as nobody.
  Client anonymous() const { return {http_, address_, {}, quirks_, cancelled_}; }
  const Credential& credential() const { return credential_; }

  static bool may_have_run(const Error& error);

 private:
  struct Attempt;

  Attempt attempt(const Request& request, bool plain_routes, bool only_post) const;

  http::Headers headers() const;

  http::Client& http_;
  Address address_;
  Credential credential_;
  std::shared_ptr<Quirks> quirks_;
  Cancelled cancelled_;
};

}  // namespace platen::wordpress
