#pragma once

// How each server sends mail: through the provider of the setting smtp, or else through its own relay.

#include "hosting/platform.h"

namespace platen::hosting {

/// Makes a server's mail service follow the preferences, the keys and its sites.
void apply_mail(const Platform& platform, std::int64_t server_id, const Cancelled& cancelled = {});

/// The same for a server whose services may not be running. Gives {applied, detail}.
Object try_applying_mail(const Platform& platform, std::int64_t server_id);

/// provider, relay or none, as it was last applied.
std::string mail_mode(const Platform& platform, std::int64_t server_id);
inline bool can_send_mail(const Platform& platform, std::int64_t server_id) {
  return mail_mode(platform, server_id) != "none";
}

/// {mode, ok, detail, hostname, queued, services}
Object mail_status(const Platform& platform, const Server& server);

/// Sends a message that names its own recipient, and gives the answer of the provider or the relay.
std::string send_mail(const Platform& platform, std::int64_t server_id, const std::string& from,
                      const std::string& message, const Cancelled& cancelled);

/// The domains that a site's mail may be from, its usual one first. WordPress leaves "www." out of its
/// sender.
Strings mail_domains_of(const Strings& site_domains);

/// Stops a site's mail, or with "" lets it go again and forgets what it has sent.
void suspend_mail(const Platform& platform, const Site& site, const std::string& reason);

}  // namespace platen::hosting
