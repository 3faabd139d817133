// Jobs as a caller may see them.
#pragma once

#include "panel/call.h"

namespace platen::panel {

/// More lines than any job logs.
inline constexpr std::int64_t whole_log = 100'000;

/// Throws a 404 Error for a job that is not there for this caller.
jobs::Job job_for(const Services& services, const gate::Caller& caller, std::int64_t id);

Object describe_job(const Services& services, const gate::Caller& caller, const jobs::Job& job);

/// {logs, lastSeq, logsWithheld?}: up to `limit` lines after `after`, less those that the caller may not see.
Object describe_log(const Services& services, const gate::Caller& caller, const jobs::Job& job,
                    std::int64_t after, std::int64_t limit);

/// Waits for a job, and meanwhile gives `show` each batch of new lines of its log. Returns the job as it is
/// then.
jobs::Job follow_job(const Services& services, const gate::Caller& caller, jobs::Job job, std::int64_t after,
                     const jobs::Queue::Patience& patience,
                     const std::function<void(const Array& lines)>& show);

}  // namespace platen::panel
