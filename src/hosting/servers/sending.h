#pragma once

// Getting to a server what lies on another. It all passes through this process, so servers need no way to
// each other.

#include "hosting/platform.h"

namespace platen::hosting {

/// One action on one server.
struct Errand {
  Place place;
  std::string action;
  Object arguments;
};

/// Gives the output of one action to another as its input, and returns the latter's result.
Json pour(const Errand& from, const Errand& to, const Cancelled& cancelled);

/// The host's site.populate, with WP-CLI, and with WordPress unless that is "none": "whole" or "core".
void populate(const Platform& platform, const Site& site, std::string_view wordpress,
              const Cancelled& cancelled);

/// Makes sure that a finished upload is on the site's server.
void send_upload(const Platform& platform, const Site& site, const Json& name, const Cancelled& cancelled);

/// Moves a backup's files to another server.
void send_backup(const Platform& platform, Backup& backup, std::int64_t server_id,
                 const Cancelled& cancelled);

}  // namespace platen::hosting
