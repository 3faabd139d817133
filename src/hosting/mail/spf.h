#pragma once

// SPF, as RFC 7208 has it, without macros and the mechanisms ptr and exists.

#include <functional>

#include "hosting/dns/lookup.h"

namespace platen::hosting {

using Resolver = std::function<Strings(RecordType type, const std::string& name)>;

/// Those of some TXT records that are SPF's.
Strings spf_records_in(Strings texts);

/// Whether a domain's SPF lets an address send. Throws an Error that names the fault of a policy that is not
/// valid, with the status 400, or that cannot be judged here, with 501.
bool spf_allows(const Resolver& resolve, const std::string& domain, const std::string& address);

/// The record with these addresses added at its start, or for "" a new one.
std::string spf_with(const std::string& record, const Strings& addresses);

}  // namespace platen::hosting
