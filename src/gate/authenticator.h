#pragma once

#include <optional>
#include <string>

#include "access/jwt.h"
#include "access/rate_limit.h"
#include "gate/caller.h"
#include "gate/services.h"
#include "http/server.h"

namespace platen::gate {

/// Tells who sent an HTTP request, and holds each caller to the rate limit.
class Authenticator {
 public:
  explicit Authenticator(const Services& services);

  /// The caller, held to the site `slug` if there is one. Throws an Error: 401 for a wrong credential,
  /// 404 for a site that the caller does not reach, 429 past a limit.
  Caller authenticate(const http::Request& request, const std::optional<std::string>& slug);
  /// The caller of the panel, which takes Platen's own keys and OAuth tokens alone. Throws as above, leaving
  /// in `caller` what is known of them, for the audit.
  void authenticate_key(const http::Request& request, Caller& caller);

  /// A person in a browser. Throws a 401 Error, or a 403 one for a request that another page may have made.
  Caller from_session(const http::Request& request);

  /// Counts more messages against the caller's limit. Throws a 429 Error past it.
  void charge(const Caller& caller, std::size_t messages);

 private:
  access::Key key_for(const std::string& token, const http::Request& request);
  Caller from_token(const std::string& token, const http::Request& request);
  Caller from_password(const std::string& encoded, const http::Request& request,
                       const std::optional<std::string>& slug);
  sites::Site site_for_password(const http::Request& request, const std::optional<std::string>& slug) const;
  /// Throws a 429 Error if this address has failed too often.
  void count_failure(const std::string& peer);

  const Services& services_;
  access::JwtVerifier jwt_;
  access::RateLimit requests_;
  access::RateLimit failures_;
  Cache<bool> accepted_passwords_{std::chrono::hours(24)};  ///< By hash.
};

}  // namespace platen::gate
