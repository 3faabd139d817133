#pragma once

// A server's development names: their record in DNS, and the one certificate that they share.

#include "hosting/platform.h"

namespace platen::hosting {

/// {certificate, key, expiresAt}, or nothing.
Object wildcard_of(const Platform& platform, const Server& server);

/// Writes the record `*.devDomain` if the server has a dnsProvider, and no other is in the way. Says what it
/// did, or what is left to do.
std::string point_dev_domain(const Platform& platform, const Server& server);

/// Queues the job that gets or drops the server's certificate, as its record asks.
jobs::Job order_wildcard(const Platform& platform, const Server& server, const jobs::Order& model);

/// Does that for each that is missing, or ends within 30 days.
std::vector<jobs::Job> renew_wildcards(const Platform& platform, const jobs::Order& model);

}  // namespace platen::hosting
