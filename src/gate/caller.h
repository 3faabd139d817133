#pragma once

#include <optional>
#include <string>

#include "access/keys.h"
#include "wordpress/client.h"

namespace platen::gate {

/// The token that a request came with, as the audit shows it.
struct Bearer {
  std::string prefix;
  std::string peer;
};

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
  /// A person at this installation's command line or dashboard, who may undo any change in the journal.
  bool is_owner = false;
  /// Set for a caller of the panel over HTTP.
  std::optional<Bearer> bearer;

  std::optional<std::int64_t> key_id;
  bool asks_first = false;
  /// Set for a person in a browser.
  std::optional<std::int64_t> account_id;

  bool reaches(std::int64_t site_id) const { return !sites || sites->contains(site_id); }
};

inline Caller caller_with(const access::Key& key) {
  return {.id = "key " + std::to_string(key.id),
          .name = key.name,
          .level = key.level,
          .sites = key.sites,
          .key_id = key.id,
          .asks_first = key.asks_first};
}

}  // namespace platen::gate
