// Running a site's own code, in its sandbox. What it prints may hold anything, so an Error carries that under
// "output", where a Read only caller does not see it.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// How long a command may take within a request.
inline constexpr std::chrono::seconds request_time{55};

/// True once `time` has passed, or `cancelled` is.
Cancelled after(std::chrono::seconds time, Cancelled cancelled = {});

struct Printed {
  std::string output;
  std::string errors;
  std::int64_t exit_code = 0;
  bool truncated = false;  ///< Each of the two holds 1 MiB at most.

  /// {stdout, stderr, exitCode, truncated?}
  Object describe() const;
};

/// Runs what the host's site.run takes.
Printed run_in_site(const Platform& platform, const Site& site, const Object& command, const Source& input,
                    const Cancelled& cancelled);

/// The same as the site's administrator, for a job, whose log gets the output. Throws an Error that begins
/// "Cannot `attempt`" unless it succeeds.
void run_for_job(const Platform& platform, jobs::Run& run, const Site& site, const std::string& attempt,
                 Object command, const Source& input = {});
Object wp_command(const Strings& words);
/// The same for a command that downloads from wordpress.org. See Task::fetches.
Object fetching_command(const Site& site, const Strings& words);

struct Task {
  std::string name;  ///< Of a file in the host's assets/site/tasks.
  Object input;
  bool with_plugins = false;  ///< Without them and the theme, it works on a site that one of them has broken.
  bool read_only = false;     ///< It cannot change the site's files.
  /// It asks wordpress.org, for which a staging copy is lent the network and loads no plugin.
  bool fetches = false;
};

Json run_task(const Platform& platform, const Site& site, const Task& task, const Cancelled& cancelled);

/// Gives the record a gateway credential that the site accepts, and its administrator's name.
void renew_credential(const Platform& platform, Site& site, const Cancelled& cancelled);

}  // namespace platen::hosting
