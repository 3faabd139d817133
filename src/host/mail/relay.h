#pragma once

// Postfix, which delivers a server's mail, and OpenDKIM, which signs it. Postfix listens on no port: its one
// way in is a socket that only Platen's mail service sees.

#include "base/process.h"
#include "host/machine.h"

namespace platen::host::mail {

/// Why this machine can run no relay, or "".
std::string relay_obstacle();

/// Takes {hostname, resolver, loopbackOnly, ipv6, keys: [{domain, selector, key}]}.
void run_relay(const Machine& machine, const Json& relay, const Cancelled& cancelled);
/// Its queue stays, for the next time that it runs.
void stop_relay(const Machine& machine);

/// The folder that holds its socket, `smtp`.
Path relay_door(const Machine& machine);

}  // namespace platen::host::mail
