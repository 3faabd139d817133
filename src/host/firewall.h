// The one rule that Platen gives the kernel's firewall: no site connects to a mail server's port 25 by
// itself, where its mail would pass the relay's limit and log by.
#pragma once

#include "host/machine.h"

namespace platen::host {

/// Puts the rule in place unless it is, and returns whether it is. That needs root and nftables.
bool close_mail_port(const Machine& machine);
void open_mail_port(const Machine& machine);

}  // namespace platen::host
