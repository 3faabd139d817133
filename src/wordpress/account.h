#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "wordpress/client.h"

namespace platen::wordpress {

/// The WordPress user whom a credential signs in.
struct Account {
  std::int64_t id = 0;
  std::string login;
  Strings roles;
  std::set<std::string, std::less<>> capabilities;

  bool can(std::string_view capability) const { return capabilities.contains(capability); }
};

/// Asks the site. Throws a 401 Error that names the likely cause if it does not accept the credential.
Account sign_in(const Client& client);

}  // namespace platen::wordpress
