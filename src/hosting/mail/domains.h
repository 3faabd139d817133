#pragma once

// What DNS must say for mail to be delivered. Each check gives {verdict: ok, warn, missing or error, found,
// detail}.

#include "hosting/platform.h"

namespace platen::hosting {

/// Those of the live sites, without "www.", and those that have a key. In order.
Strings mail_domains(const Platform& platform);

/// Looks the records up, and stores {domain, sites, checkedAt, spf, dkim, dmarc, records}, the last being
/// those that are suggested. A rotated key signs from the moment that this finds it.
Object check_mail_domain(const Platform& platform, const std::string& domain);

/// What that last found, or null.
Json last_check_of(const Platform& platform, const std::string& domain);

/// Checks the domains whose rotated key is not known to be in DNS yet.
void check_rotations(const Platform& platform);

/// Adds the servers to its SPF, writes its DKIM record with a new key if it has none, and adds a DMARC record
/// unless it has one. Gives [{type, name, content, action}].
Array publish_mail_domain(const Platform& platform, const std::string& domain, bool replaces);

/// {hostname, forward, reverse}: whether the server's mail name leads to it, and its address to that name.
Object check_mail_hostname(const Platform& platform, const Server& server);

}  // namespace platen::hosting
