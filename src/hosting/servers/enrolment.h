#pragma once

// Checking a machine, and setting it up.

#include "hosting/platform.h"
#include "jobs/runner.h"

namespace platen::hosting {

/// Gives [{name, ok, detail}], up to the first that fails. A server with no id yet must also be vacant.
Array check_server(const Platform& platform, const Server& server);
bool have_passed(const Array& checks);

/// Stops the services of a server that has been removed, and erases its keys for mail and the web, if it
/// answers.
void retire_server(const Platform& platform, const Server& server);

/// Throws a 400 or 409 Error unless sites can be put on this server, which the input `field` names.
Server server_for_sites(const Platform& platform, std::int64_t id, const char* field);

/// The order, as a job of this type for a server, in that server's own lane.
jobs::Order for_server(jobs::Order order, const Server& server, const char* type, const char* verb);

/// Queues the reconciling of a server's sites.
void reconcile_server(const Platform& platform, std::int64_t server_id, const std::string& summary);

/// The same for those whose address is no longer the one that the server and the settings give.
void reconcile_readdressed(const Platform& platform, std::int64_t server_id);

/// Queues what follows a new release: an update of each other server, and the reconciling of the first's
/// sites.
std::vector<jobs::Job> follow_release(const Platform& platform);

jobs::Workplaces workplaces(const Platform& platform);

}  // namespace platen::hosting
