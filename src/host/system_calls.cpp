#include "host/system_calls.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"

namespace platen::host {
namespace {

/// `add_rules` gives 0 if all went well.
std::string filter_with(const std::function<int(scmp_filter_ctx)>& add_rules) {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                                 &seccomp_release);
  const Descriptor program(memfd_create("filter", MFD_CLOEXEC));
  if (add_rules(filter.get()) != 0 || seccomp_export_bpf(filter.get(), program.number()) != 0) {
    throw Error(500, "Cannot build the sandbox's filter of system calls.");
  }
  lseek(program.number(), 0, SEEK_SET);
  return program.read_some();
}

}  // namespace

std::string site_filter() {
  return filter_with([](scmp_filter_ctx filter) {
    // On Platen's port while that is down it would be sent keys, and on any other a browser's cookies.
    int failure = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(listen), 0);
    // io_uring would be a way around that rule. Without root, the keyrings are those of Platen's user.
    for (const int call :
         {SCMP_SYS(io_uring_setup), SCMP_SYS(keyctl), SCMP_SYS(add_key), SCMP_SYS(request_key)}) {
      failure |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), call, 0);
    }
    return failure;
  });
}

std::string linkless_filter() {
  return filter_with([](scmp_filter_ctx filter) {
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(readlink), 0) |
           seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(readlinkat), 0);
  });
}

}  // namespace platen::host
