// The apps that may ask for a connection.
#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "base/text.h"
#include "http/client.h"
#include "store/database.h"

namespace platen::access {

struct OauthClient {
  std::string id;  ///< Random, or the address of its metadata document.
  std::string name;
  Strings redirect_uris;

  /// Exactly one of its addresses, but for the port of a loopback one.
  bool redirects_to(const std::string& uri) const;
};

/// Whether a client's id is the address of its metadata.
bool is_document(const std::string& client_id);
/// Where a redirect leads, as a person should be told: its host, or an app's scheme.
std::string redirect_host(const std::string& uri);

/// The ten minutes in which one new app may register and be approved.
struct ConnectWindow {
  Millis expires_at = 0;
  std::optional<OauthClient> client;
};

class OauthClients {
 public:
  OauthClients(store::Database& database, http::Client& http) : database_(database), http_(http) {}

  std::optional<ConnectWindow> window();
  /// One that is open lasts longer, and keeps its app.
  void open_window();
  void close_window();
  void reject_registration();
  /// Throws a 403 Error unless the window is open and has no app.
  OauthClient register_client(const Json& metadata);

  /// An app that has been approved before or, while the window is open, a new one. Throws a 400 Error if its
  /// document cannot be used.
  std::optional<OauthClient> find(const std::string& id);
  /// Remembers the app. A new one closes the window.
  void approve(const OauthClient& client);

 private:
  OauthClient fetch(const std::string& address);

  store::Database& database_;
  http::Client& http_;
};

}  // namespace platen::access
