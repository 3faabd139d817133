// A site's files. Each change is planned, recorded in the journal and then applied, so that it can be undone.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Runs one of the actions of host/files that change nothing which the site sees.
Json read_files(const Platform& platform, const Site& site, const std::string& action, Object arguments,
                const Streams& streams = {});

struct FileRequest {
  std::string action;  ///< One of those in host/files that give a plan.
  Object arguments;
  std::string actor;
  std::string content;
  Cancelled cancelled;  ///< Stops the planning, after which the change is seen through.
};

/// The action's answer, with the `entry` that it made and its `changeId`, once it has changed something.
Object change_files(const Platform& platform, const Site& site, const FileRequest& request);

struct FileChange {
  std::int64_t id = 0;
  std::string outcome;  ///< written, or unknown if Platen stopped meanwhile.
  std::string keep;
  std::string what;
  Array steps;
  Array diff;
  std::optional<std::int64_t> undone_by;
};

/// Nothing for a change to content.
std::optional<FileChange> find_file_change(const Platform& platform, std::int64_t change_id);

/// In the form of changes::describe_change().
Object describe_file_change(const changes::Entry& entry, const FileChange& change, bool with_diff);

/// Returns the id of the change that took it back. Throws a 409 Error if that has been done already, or,
/// unless `force`, if the files have changed since.
std::int64_t undo_file_change(const Platform& platform, const Site& site, std::int64_t change_id,
                              const std::string& actor, bool force);

/// Frees what changes displaced, once the journal has dropped them or they take more than its size.
void prune_file_changes(const Platform& platform, const Site& site);

}  // namespace platen::hosting
