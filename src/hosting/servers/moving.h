#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Throws an Error unless the site can be moved to that server.
void check_move(const Platform& platform, const Site& site, const Server& target);

/// Removes what a move has put on, or left on, the server that is not the site's, and forgets the move.
void discard_other_copy(const Platform& platform, Site& site);

/// Queues the finalising of each move that failed, or whose DNS has settled after a day.
std::vector<jobs::Job> finalize_due_moves(const Platform& platform, const jobs::Order& model);

/// {sourceServerId, targetServerId, movedAt, finalizesAt}, or null.
Json describe_move(const Site& site);

}  // namespace platen::hosting
