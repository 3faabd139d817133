#pragma once

#include "base/json.h"

namespace platen::host {

/// Caddy's whole configuration, from {listen, gateway, panel: {host, url}, acme, sites: [{slug, domains,
/// secured, password}]}. `listen` is the HOST:PORT for HTTP, and then that for HTTPS if any name is
/// `secured`. `gateway` is a HOST:PORT or empty. `acme` is {directory, root}, or null for certificates of
/// Caddy's own making. A site with a `password` asks for it.
Object caddy_config(const Object& wanted);

}  // namespace platen::host
