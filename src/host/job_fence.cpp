#include "host/job_fence.h"

#include <fcntl.h>

#include <csignal>

#include "base/descriptor.h"
#include "host/actions.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

Descriptor open_fence(const Machine& machine) {
  return Descriptor(open((machine.folder / "jobs.fence").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
}

struct flock byte_of(const Json& job, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = integer_of(job).value(), .l_len = 1};
}

/// Returns once no action of {job} is running.
Json clear(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Descriptor fence = open_fence(machine);
  within(std::chrono::hours(24), [&] {
    if (streams.cancelled()) throw Interrupted();
    struct flock holder = byte_of(at(arguments, "job"), F_WRLCK);
    if (fcntl(fence.number(), F_GETLK, &holder) != 0 || holder.l_type == F_UNLCK) return true;
    if (holder.l_pid > 1) kill(holder.l_pid, SIGTERM);
    return false;
  });
  return nullptr;
}

}  // namespace

Descriptor enter_job(const Machine& machine, const Object& arguments) {
  if (!arguments.contains("forJob")) return Descriptor();
  Descriptor fence = open_fence(machine);
  struct flock mine = byte_of(at(arguments, "forJob"), F_RDLCK);
  fcntl(fence.number(), F_SETLK, &mine);
  return fence;
}

void add_fence_actions(Actions& actions) {
  actions["job.clear"] = clear;
}

}  // namespace platen::host
