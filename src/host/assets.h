#pragma once

#include <map>
#include <string>

namespace platen::host {

/// The files of the folder `assets`, by their paths in it. Those under `site/` go to each site's /etc/platen.
const std::map<std::string, std::string>& assets();

}  // namespace platen::host
