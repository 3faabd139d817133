#include "hosting/servers/applying.h"

#include <fmt/format.h>
#include <sys/file.h>

#include <future>
#include <map>
#include <mutex>

#include "base/descriptor.h"

namespace platen::hosting {
namespace {

std::mutex& mutex_named(const std::string& name) {
  static std::mutex guard;
  static std::map<std::string, std::mutex> all;
  const std::scoped_lock lock(guard);
  return all[name];
}

}  // namespace

void applying(const Platform& platform, std::int64_t server_id, const std::string& part,
              const std::function<void()>& work) {
  const std::string name = fmt::format("{} of server {}", part, server_id);
  const std::scoped_lock lock(mutex_named(name));
  // Beside SQLite a lock on a file does, which a killed holder lets go of at once, and which needs no room on
  // the disk.
  const Descriptor local =
      lock_file(platform.data_folder / fmt::format("{}-{}.lock", part, server_id), LOCK_EX);
  store::Leases::Held lease;
  while (platform.database.is_shared() && !lease)
    lease = platform.journal.leases().take(name, std::chrono::minutes(1));
  try {
    work();
  } catch (const Error&) {
    mark_pending(platform, server_id, part);
    throw;
  }
  set_note(platform, server_id, "pending " + part, nullptr);
}

void mark_pending(const Platform& platform, std::int64_t server_id, const std::string& part) {
  set_note(platform, server_id, "pending " + part, true);
}

bool is_pending(const Platform& platform, std::int64_t server_id, const std::string& part) {
  return is_true(note_of(platform, server_id, "pending " + part));
}

Json note_of(const Platform& platform, std::int64_t server_id, const std::string& name) {
  return platform.preferences.get(fmt::format("server {} {}", server_id, name));
}

void set_note(const Platform& platform, std::int64_t server_id, const std::string& name, const Json& value) {
  if (note_of(platform, server_id, name) == value) return;
  platform.preferences.set({{fmt::format("server {} {}", server_id, name), value}});
}

Array on_each_server(const Platform& platform, const std::function<Object(const Server&)>& work) {
  std::vector<std::future<Object>> running;
  for (const Server& server : platform.servers.list()) {
    if (!server.is_set_up()) continue;
    running.push_back(std::async(std::launch::async, [&work, server] {
      Object outcome{{"serverId", server.id}, {"serverName", server.name}};
      try {
        assign(outcome, work(server));
      } catch (const Error& error) {
        outcome["error"] = error.sentences();
      }
      return outcome;
    }));
  }
  return array_from(running, [](auto& one) { return one.get(); });
}

}  // namespace platen::hosting
