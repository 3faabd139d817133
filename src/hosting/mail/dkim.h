#pragma once

// The keys that mail is signed with. A key also covers the names below its domain.

#include "hosting/dns/cloudflare.h"

namespace platen::hosting {

struct DkimKey {
  std::string domain;
  std::string selector;
  std::string public_key;        ///< In base64.
  std::string earlier_selector;  ///< Of the key that signs until DNS has this one, after a rotation.
  Millis created_at = 0;

  bool covers(const std::string& name) const { return ("." + name).ends_with("." + domain); }
  DnsRecord record() const;
  /// {domain, selector, signingSelector, record, createdAt}
  Object describe() const;
};

/// By domain.
std::vector<DkimKey> dkim_keys(const Platform& platform);
/// The nearest that covers a name.
std::optional<DkimKey> dkim_key_for(const Platform& platform, const std::string& name);

/// Throws a 409 Error if the domain has one, unless it `rotates`.
DkimKey make_dkim_key(const Platform& platform, const std::string& domain, bool rotates);
/// Has the new key of a rotation sign from now on.
void complete_rotation(const Platform& platform, const DkimKey& key);
void remove_dkim_key(const Platform& platform, const DkimKey& key);

/// [{domain, selector, key}] with the private keys, for a relay.
Array signing_keys(const Platform& platform);

/// Gives every server the keys. Gives [{serverId, serverName, applied, detail}].
Array sync_dkim(const Platform& platform);

/// The first of `wanted` whose mail would be signed with a key that none of `held` has.
std::optional<std::string> domain_with_foreign_key(const Platform& platform, const Strings& held,
                                                   const Strings& wanted);

}  // namespace platen::hosting
