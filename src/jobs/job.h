#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"

namespace platen::jobs {

enum class Status : std::uint8_t { queued, running, succeeded, failed, canceled };

/// In the order of Status.
const Strings& status_names();
std::string name_of(Status status);

/// A job in this lane is not run, and is not among the active ones, until it is released.
inline constexpr const char* held_lane = "held";

/// Work to be done.
struct Order {
  std::string type;
  std::int64_t site_id = 0;  ///< 0 for a job of the panel itself.
  std::string site_slug;
  std::string summary;
  std::string origin = "system";  ///< user, api, mcp, schedule or system.
  std::string created_by;
  Object parameters;        ///< Stored encrypted, and only until the job ends.
  bool needs_full = false;  ///< To be cancelled.
  /// Jobs of one lane run one at a time. Without a lane of its own, a job is in that of its site, and
  /// occupies it.
  std::string lane;
  std::optional<std::int64_t> batch_id;
  std::optional<std::int64_t> schedule_id;
  std::int64_t server_id = 1;  ///< Where its work is.
};

struct Job : Order {
  std::int64_t id = 0;
  Status status = Status::queued;
  std::string error;
  std::string error_output;  ///< What a command said about the error.
  Json result;
  bool cancel_requested = false;
  std::string runner;  ///< The id of the one that last took it.
  Object progress;     ///< What Run::remember() kept, for a recovery.
  Millis created_at = 0;
  std::optional<Millis> started_at;
  std::optional<Millis> finished_at;

  bool is_done() const { return status != Status::queued && status != Status::running; }
};

/// A line of a job's log.
struct Line {
  std::int64_t seq = 0;
  Millis time = 0;
  std::string level = "info";  ///< info, warn or error.
  std::string message;
  bool is_output = false;  ///< A command printed it, so it may hold anything.
};

}  // namespace platen::jobs
