#pragma once

#include <string>

#include "base/cache.h"
#include "base/settings.h"
#include "http/client.h"

namespace platen::access {

/// Checks RS256 tokens from the issuer that the `jwt` settings name.
class JwtVerifier {
 public:
  JwtVerifier(const Settings& settings, http::Client& client);

  /// The caller's id. Throws a 401 Error that says why the token is no good.
  std::string verify(const std::string& token);

 private:
  std::string load_key() const;

  const Settings& settings_;
  http::Client& client_;
  Cache<std::string> key_;
};

}  // namespace platen::access
