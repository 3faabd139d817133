// Adding a site, or giving one a new credential or address.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sites/sites.h"
#include "wordpress/account.h"
#include "wordpress/discovery.h"

namespace platen::sites {

struct ConnectOptions {
  std::string address;  ///< As the user typed it.
  std::string slug;     ///< Empty: the site's present one, or one made from its host name.
  std::optional<std::string> user_agent;
  bool allow_http = false;
};

struct Connected {
  Site site;
  wordpress::Account account;
};

/// Finds the site, asks for a credential only then, checks it, and stores both. On any Error nothing is
/// stored.
Connected connect(Sites& sites, http::Client& http, const ConnectOptions& options,
                  const std::function<wordpress::Credential(const wordpress::Discovery&)>& ask);

/// Throws a 403 Error unless the user has the least that the gateway needs.
void require_editor(const wordpress::Account& account);

}  // namespace platen::sites
