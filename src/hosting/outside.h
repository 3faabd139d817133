// The services that the settings name: wordpress.org, the feed, the catalog and the like.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Offline, only an address on this machine may be used.
bool may_reach(const Settings& settings, const std::string& address);

/// Throws a 409 Error unless wordpress.org, or its mirror, may be asked.
void require_online(const Platform& platform);

/// A GET, with any status. Without a reply it throws a 502 Error whose message is just the cause, such as "it
/// does not answer".
http::Response ask_outside(const Platform& platform, const std::string& address, const Cancelled& cancelled);

struct Signed {
  Json document;
  Json key_id;  ///< What the signature calls its key.
};

/// The JSON at an address, if `ADDRESS.sig` is its signature by `key`, the value of `setting`. It throws
/// likewise.
Signed fetch_signed(const Platform& platform, const std::string& address, const std::string& key,
                    const char* setting, const Cancelled& cancelled);

}  // namespace platen::hosting
