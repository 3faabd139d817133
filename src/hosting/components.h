// Plugins and themes. `kind` is "plugin" or "theme".
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Throws a 409 Error while Platen is offline.
void require_online(const Platform& platform);

/// How a job names a plugin of the catalog: {kind: wporg or catalog, id, slug}.
Object source_for(const Plugin& plugin);

/// Installs {kind: wporg, slug}, {kind: catalog, id} or {kind: file, path}. A zip replaces what is there.
void install_component(const Platform& platform, jobs::Run& run, const Site& site, const std::string& kind,
                       const Json& source, bool activate = false);

}  // namespace platen::hosting
