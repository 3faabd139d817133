#include "store/bell.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <thread>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/log.h"

namespace platen::store {

void Bell::ring() {
  if (database_.is_shared()) {
    database_.run("NOTIFY platen_" + name_);
  } else {
    // This needs no room on the disk. It fails only if nobody has ever listened.
    database_.after_commit([this] { utimensat(AT_FDCWD, file_.c_str(), nullptr, 0); });
  }
}

Bell::Subscription Bell::subscribe(std::function<void()> listener) {
  const std::scoped_lock lock(mutex_);
  if (!thread_.joinable() && !database_.is_shared()) {
    create_private_file(file_, "");
    events_ = Descriptor(inotify_init1(IN_CLOEXEC));
    watch_ = inotify_add_watch(events_.number(), file_.c_str(), IN_ATTRIB);
    if (watch_ < 0) throw system_failure("watch for jobs (see fs.inotify.max_user_instances)");
  }
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { listen(stop); });
  const auto entry = listeners_.insert(listeners_.end(), std::move(listener));
  return {this, [this, entry](void*) {
            const std::scoped_lock relock(mutex_);
            listeners_.erase(entry);
          }};
}

void Bell::tell_listeners() {
  const std::scoped_lock lock(mutex_);
  for (const auto& listener : listeners_) listener();
}

void Bell::listen(const std::stop_token& stop) {
  // Removing the watch is itself an event, which ends the read.
  const std::stop_callback wake(stop, [this] { inotify_rm_watch(events_.number(), watch_); });
  while (!stop.stop_requested()) {
    try {
      if (database_.is_shared()) {
        listen_to_postgres(database_.location().url, "platen_" + name_, stop, [this] { tell_listeners(); });
      } else {
        events_.read_some();
        tell_listeners();
      }
    } catch (const std::exception& failure) {
      log_warning(failure.what());
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
  }
}

}  // namespace platen::store
