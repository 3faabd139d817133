#pragma once

// Writing records without harm to those that others have made.

#include "hosting/dns/cloudflare.h"

namespace platen::hosting {

/// The A or AAAA record that leads a name to a server. Throws a 409 Error if that has no public address.
DnsRecord address_record(const std::string& name, const Server& server);

/// Throws a 409 Error that lists them as "conflicts", if writing these would replace records that are not
/// Platen's. `option` is the input that allows it.
void refuse_conflicts(Cloudflare& dns, const std::vector<DnsRecord>& wanted, const char* option);

/// Makes it the only record of its kind at its name. Gives {type, name, content, action, replaced}, the
/// action being created, updated or unchanged.
Object put_record(Cloudflare& dns, const DnsRecord& wanted);

/// After a move: points those of the names whose records Platen has made at the server. Says what it did and
/// what is left to do.
std::string follow_in_dns(const Platform& platform, const Strings& names, const Server& server);

}  // namespace platen::hosting
