#pragma once

#include "base/settings.h"
#include "wordpress/discovery.h"

namespace platen::cli {

/// Has the user grant an Application Password on WordPress's own approval page. WordPress sends it to a port
/// of this machine; where that cannot work, the user pastes it.
wordpress::Credential ask_for_approval(const wordpress::Discovery& site, const Settings& settings);

}  // namespace platen::cli
