// Bringing a panel and its sites back on an empty machine.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Unpacks the newest backup of the panel at a destination into `folder`. Returns all the snapshots there.
Json fetch_panel(const Platform& platform, const Object& definition, const std::filesystem::path& folder);

/// Makes that panel's store true of this machine, on which there is no site and no backup yet. Returns the
/// slugs of the sites that the destination has no copy of, which it forgets.
Strings adopt_store(const Platform& platform, const Object& definition, const Json& snapshots);

/// The jobs that bring back the sites which are not back yet, queued if they are not.
std::vector<jobs::Job> queue_recoveries(const Platform& platform);

}  // namespace platen::hosting
