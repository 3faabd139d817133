#pragma once

#include "base/json.h"

namespace platen::host {

/// Caddy's whole configuration, from {listen, gateway, gatewayUrl, panel: {host, url}, acme, root, wildcards:
/// [{certificate, key}], sites: [{slug, domains, secured, password, forward}]}. `listen` is the HOST:PORT for
/// HTTP, and then that for HTTPS if there is any certificate. `gateway` is a HOST:PORT on this machine, and
/// `gatewayUrl` Platen's address for any other. `acme` is {directory, email}, or null for certificates of
/// Caddy's own making, and `root` a PEM to trust. A site with a `password` asks for it. One that is leaving
/// has `forward`: {http, https, token, certificates}.
Object caddy_config(const Object& wanted);

}  // namespace platen::host
