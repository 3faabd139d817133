#include "hosting/disk_watch.h"

#include <fmt/format.h>

#include <algorithm>

#include "hosting/alerts.h"
#include "hosting/servers/applying.h"

namespace platen::hosting {

void watch_disks(const Platform& platform, const std::vector<Site>& sites, const Usage& usage) {
  constexpr auto unit = static_cast<std::int64_t>(megabyte);
  for (const auto& [server_id, sample] : usage.servers) {
    const Site* largest = nullptr;
    for (const Site& site : sites) {
      if (!site.is_hosted() || site.server_id != server_id) continue;
      if (largest == nullptr || site.health.disk_bytes > largest->health.disk_bytes) largest = &site;
    }
    if (largest == nullptr) continue;

    const auto size = largest->health.disk_bytes.value_or(0) / unit;
    const auto free =
        (integer_of(at(sample, "diskTotal")).value_or(0) - integer_of(at(sample, "diskUsed")).value_or(0)) /
        unit;
    const auto needed = std::max<std::int64_t>(1024, size * 2);
    const bool was_low = is_true(note_of(platform, server_id, "reportedDiskLow"));
    // The margin keeps a disk that is at the mark from raising one alert after another.
    const bool is_low = free < (was_low ? needed * 5 / 4 : needed);
    if (is_low == was_low) continue;
    const std::string room = fmt::format("The server {} has {} MB of disk free.", largest->server_name, free);
    raise_alert(
        platform, is_low ? "disk.low" : "disk.ok", "",
        is_low ? fmt::format("{} Its largest site is {}, with {} MB.", room, largest->slug, size) : room);
    set_note(platform, server_id, "reportedDiskLow", is_low);
  }
}

}  // namespace platen::hosting
