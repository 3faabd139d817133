#include "host/scratch.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/log.h"
#include "base/secrets.h"

namespace platen::host {
namespace {

Path scratch_of(const Machine& machine) {
  return machine.backups() / "scratch";
}

Descriptor locked(const Path& folder, int how) {
  Descriptor opened(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  return flock(opened.number(), how) == 0 ? std::move(opened) : Descriptor();
}

}  // namespace

Scratch::Scratch(const Machine& machine)
    : root_lock_(machine.hold_backups()), path_(scratch_of(machine) / random_uuid()) {
  make_folder(scratch_of(machine));
  const Descriptor no_sweep = locked(scratch_of(machine), LOCK_SH);
  make_folder(path_);
  lock_ = locked(path_, LOCK_EX);
}

Scratch::~Scratch() {
  try {
    remove_tree(path_);
  } catch (const std::exception& failure) {
    log_warning(failure.what());
  }
}

void Scratch::sweep(const Machine& machine) {
  const Descriptor alone = locked(scratch_of(machine), LOCK_EX);
  if (!alone) return;
  for (const auto& entry : std::filesystem::directory_iterator(scratch_of(machine))) {
    if (locked(entry.path(), LOCK_EX | LOCK_NB)) remove_tree(entry.path());
  }
}

}  // namespace platen::host
