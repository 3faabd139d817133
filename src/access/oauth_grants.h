// Connections, and their codes and tokens. A connection is a Key whose own token nobody has, so it is
// checked, audited, journalled and revoked as any key is.
#pragma once

#include <string>
#include <vector>

#include "access/keys.h"
#include "access/oauth_clients.h"

namespace platen::access {

/// What an app asked for, and a person agreed to.
struct Consent {
  OauthClient client;
  std::string redirect_uri;
  std::string challenge;
  std::string resource;  ///< The one MCP address that its tokens work at.
  std::string approved_by;
};

struct Connection {
  Key key;
  std::string client_id;
  std::string redirect_uri;
  std::string resource;
  std::string approved_by;
};

/// An address as it is compared.
std::string canonical_resource(const std::string& address);

class OauthGrants {
 public:
  static constexpr std::string_view access_prefix = "platenat_";

  OauthGrants(store::Database& database, Keys& keys) : database_(database), keys_(keys) {}

  /// Makes a connection with the level, sites and ask_first of `rights`, and returns its code.
  std::string grant(const Consent& consent, Key rights);
  /// Answers the fields of a token request. Throws a 400 Error whose "code" is that of RFC 6749.
  Object exchange(const Object& form);
  /// Ends the connection that has this token, if any has.
  void revoke(const std::string& token);
  /// Throws a 401 Error that says why the access token is no good at this address.
  Key verify(const std::string& token, const std::string& resource);
  /// Those that are active.
  std::vector<Connection> connections();

 private:
  std::string issue(const char* kind, std::string_view prefix, std::int64_t key_id,
                    std::chrono::seconds lifetime);
  std::optional<store::Row> find(const char* kind, const std::string& token);

  store::Database& database_;
  Keys& keys_;
};

}  // namespace platen::access
