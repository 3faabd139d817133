// The kinds of storage that a destination can be, and how rclone is told of each.
#pragma once

#include "base/settings.h"
#include "host/host.h"

namespace platen::hosting {

struct Provider {
  std::string name;
  std::string label;
  Strings config;  ///< Its fields. With none, it takes any.
  Strings secrets;
  Strings required;  ///< Of either kind.
};

const std::vector<Provider>& providers();
/// Throws a 400 Error.
const Provider& provider_named(const std::string& name);

/// Checks the {provider, config, secrets} of a destination, and leaves each value as text. An SFTP server
/// with no hostKey is asked for its keys. Throws a 400 Error that names the field.
void check_storage(const Settings& settings, const host::Host& host, Object& definition);

/// What the host's Remote takes. Throws a 409 Error if Platen is offline, and the storage is elsewhere.
Object remote_for(const Settings& settings, std::int64_t id, const Object& definition);

}  // namespace platen::hosting
