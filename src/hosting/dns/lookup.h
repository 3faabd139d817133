#pragma once

// Questions to DNS. Each throws a 502 Error if DNS does not answer, and gives nothing for a name without such
// records.

#include "base/settings.h"

namespace platen::hosting {

enum class RecordType : std::uint8_t { a, aaaa, mx, ptr, txt };

/// Offline, only a resolver on this machine may be asked.
bool may_look_up(const Settings& settings);

/// Addresses and names as text. The strings of one TXT record are joined.
Strings look_up(const Settings& settings, RecordType type, const std::string& name);

/// Those of IPv4 and of IPv6.
Strings addresses_of(const Settings& settings, const std::string& name);
/// The names that an address has in reverse DNS.
Strings names_of(const Settings& settings, const std::string& address);

/// An IP address as DNS gives it, or nothing for other text.
std::optional<std::string> canonical_address(const std::string& text);

}  // namespace platen::hosting
