// From an address as a person types it to a site's REST API.
#pragma once

#include <string>

#include "wordpress/client.h"

namespace platen::wordpress {

/// Adds a missing scheme, and drops what follows the site's own path, such as "/wp-admin/edit.php".
http::Url read_typed_address(std::string_view typed);

/// Whether two addresses differ by no more than "www." and their scheme.
bool same_host(const http::Url& one, const http::Url& other);

struct Discovery {
  Address address;
  std::string title;
  std::string approval_page;  ///< Where a user grants an Application Password; empty if they are off.
  bool noisy = false;
};

/// Finds the REST API, sending no credential. Redirects are followed only within same_host(), and plain
/// http is accepted only on loopback or if `allow_http`. Throws an Error that names the cause.
Discovery discover(http::Client& http, const http::Url& typed, const std::string& user_agent,
                   bool allow_http);

/// Whether `from` now redirects to the host of `to`.
bool has_moved(http::Client& http, const Address& from, const Address& to);

}  // namespace platen::wordpress
