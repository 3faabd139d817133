#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Replaces an earlier address of the site with its present one, throughout its database and in the style
/// sheets that plugins have generated. A second run changes nothing.
void rewrite_links(const Platform& platform, jobs::Run& run, const Site& site, const std::string& old_url);

}  // namespace platen::hosting
