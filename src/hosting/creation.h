// What all the jobs that make a site share.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Gives a recorded site its address, an empty folder and an empty database.
void prepare_site(const Platform& platform, jobs::Run& run, Site& site);

/// Puts a WordPress into a prepared site, and opens that to visitors.
using Filling = void (*)(const Platform& platform, jobs::Run& run, Site& site);
/// Completes the declaration of a job that makes the site which was recorded with it, or leaves nothing.
jobs::Type making_a_site(const Platform& platform, jobs::Type type, Filling fill);

/// Puts a backup into a prepared site, with its links and the gateway's credential made right.
void fill_from_backup(const Platform& platform, jobs::Run& run, Site& site, const Backup& backup);

}  // namespace platen::hosting
