#pragma once

#include <optional>
#include <string>

#include "access/keys.h"
#include "wordpress/client.h"

namespace platen::gate {

/// Who is calling, and what they may reach.
struct Caller {
  std::string id;    ///< Owns their sessions and their share of the rate limit.
  std::string name;  ///< As the journal shows it.
  access::Level level = access::Level::read;
  access::SiteIds sites;
  /// Their own Application Password. Without one, calls use each site's stored credential.
  std::optional<wordpress::Credential> credential;
  /// Set only for a caller on this machine: the folders that they may upload from.
  std::optional<Strings> upload_folders;
  /// The person at this installation's command line, who may undo any change in the journal.
  bool is_owner = false;
};

}  // namespace platen::gate
