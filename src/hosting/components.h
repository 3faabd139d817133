// Plugins and themes. `kind` is "plugin" or "theme".
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// How a job names a plugin of the catalog: {kind: wporg or catalog, id, slug}.
Object source_for(const Plugin& plugin);

/// Installs {kind: wporg, slug}, {kind: catalog, id} or {kind: file, path}. A zip replaces what is there.
void install_component(const Platform& platform, jobs::Run& run, const Site& site, const std::string& kind,
                       const Json& source, bool activate = false);

/// Activates, deactivates or deletes one, and does not look at what that does to the site. Gives the changeId
/// of a deletion.
Json change_component(const Platform& platform, jobs::Run& run, const Site& site, const std::string& kind,
                      const std::string& name, const std::string& action);

}  // namespace platen::hosting
