// Calls that wait for a person. Each is a job, which is held until it is approved and then makes the call.
#pragma once

#include <string>

#include "base/secrets.h"
#include "gate/caller.h"
#include "jobs/queue.h"
#include "store/database.h"

namespace platen::gate {

class Approvals {
 public:
  static constexpr const char* job_type = "approval";

  struct Held {
    std::string summary;
    std::string origin;
    std::int64_t site_id = 0;
    std::string site_slug;
    Object call;     ///< All that it takes to make it: the job's parameters, beside "keyId".
    Object preview;  ///< What the person is shown.
  };

  Approvals(store::Database& database, const SecretBox& secrets, jobs::Queue& queue)
      : database_(database), secrets_(secrets), queue_(queue) {}

  /// The same call, while it waits, gets the same job. Throws a 429 Error if the caller has too many waiting.
  jobs::Job hold(const Caller& caller, Held held);
  /// Throws a 409 Error unless it is waiting.
  void decide(std::int64_t id, bool approves, const std::string& person);
  /// Ends those that nobody has decided in a day, or whose key has ended.
  void expire();

  /// Newest first, as the API shows them. An empty status matches any.
  Array list(const std::string& status, std::int64_t limit, std::int64_t offset);
  std::int64_t count(const std::string& status);
  /// Throws a 404 Error.
  Object get(std::int64_t id);
  /// Whether this job is a held call of this caller's.
  bool is_of(const Caller& caller, std::int64_t id);

  jobs::Queue& queue() { return queue_; }

 private:
  Object describe(store::Row row) const;
  void close(std::int64_t id, const char* verdict, const std::string& person, const std::string& error);

  store::Database& database_;
  const SecretBox& secrets_;
  jobs::Queue& queue_;
};

}  // namespace platen::gate
