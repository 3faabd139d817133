#include "hosting/upkeep.h"

#include <fmt/format.h>

#include "base/version.h"
#include "host/assets.h"
#include "hosting/addresses.h"
#include "hosting/alerts.h"
#include "hosting/ftp.h"
#include "hosting/mail/delivery.h"
#include "hosting/publishing.h"
#include "hosting/servers/applying.h"
#include "hosting/servers/enrolment.h"

namespace platen::hosting {
namespace {

using namespace std::chrono_literals;

bool has_work(const Platform& platform, std::int64_t server_id) {
  return !platform.records.hosted_on(server_id).empty() ||
         (server_id == first_server && !panel_host(platform.settings).empty());
}

/// Queues what a new release, or new settings, ask for on this server.
void follow_changes(const Platform& platform, const Server& server) {
  const std::string release = [] {
    std::string makeup = version();
    for (const auto& asset : host::assets()) makeup += asset.second;
    return hash_of(makeup);
  }();
  const Json stamp(
      fmt::format("{} {} {}", release, platform.settings.offline, platform.settings.wordpress_org));
  const Json last = note_of(platform, server.id, "configuredFor");
  if (server.id != first_server && !last.is_null() && !text_of(last).starts_with(release)) {
    platform.jobs.add_once(
        for_server(own_order(), server, "server.update", "Update"));  // Which reconciles its sites.
  } else if (last != stamp) {
    reconcile_server(platform, server.id, "Apply a new release or new settings");
  } else {
    reconcile_readdressed(platform, server.id);
  }
  set_note(platform, server.id, "configuredFor", stamp);
}

void resume(const Platform& platform, const Server& server, const std::string& gateway,
            const Cancelled& stopping) {
  const bool is_first = server.id == first_server;
  if (platform.servers.is_here(server.id)) platform.preferences.set({{"gatewayAddress", gateway}});
  const bool serves =
      has_work(platform, server.id) || (is_first && !is_blank(platform.preferences.get("publishedPanel")));
  follow_changes(platform, server);
  if (serves) platform.on(server.id).call("services.up", {}, {.cancelled = stopping});
  if (serves) publish(platform, server.id, stopping);
  if (has_ftp_users(platform, server.id)) apply_ftp(platform, server.id);
  if (is_first) platform.preferences.set({{"publishedPanel", panel_host(platform.settings)}});
}

/// Returns whether it answers.
bool watch(const Platform& platform, const Server& server, const Cancelled& stopping) {
  const bool answers = platform.servers.probe(server.id, stopping);
  if (answers == is_true(note_of(platform, server.id, "reportedDown"))) {
    set_note(platform, server.id, "reportedDown", !answers);
    raise_alert(platform, answers ? "server.up" : "server.down", "",
                fmt::format(fmt::runtime(answers ? "The server {} answers again."
                                                 : "The server {} cannot be reached."),
                            server.name));
  }
  return answers;
}

void apply_pending(const Platform& platform, std::int64_t id, const Cancelled& stopping) {
  if (is_pending(platform, id, "ftp")) apply_ftp(platform, id);
  if (!is_pending(platform, id, "web") && !is_pending(platform, id, "mail")) return;
  if (is_true(platform.on(id).call("services.up", {{"unlessDown", true}}, {.cancelled = stopping})))
    publish(platform, id, stopping);
}

}  // namespace

bool keep_up(const Platform& platform, std::int64_t server_id, const Cancelled& stopping) {
  return has_work(platform, server_id) &&
         is_true(platform.on(server_id).call("services.up", {{"unlessDown", true}}, {.cancelled = stopping}));
}

std::function<std::vector<jobs::Task>()> upkeep(const Platform& platform, const std::string& gateway) {
  // Until a server has been resumed, that is tried again each time. Only its own task touches its flag.
  return [&platform, gateway, flags = std::map<std::int64_t, std::shared_ptr<bool>>()]() mutable {
    std::vector<jobs::Task> tasks;
    for (const Server& server : platform.servers.list()) {
      if (!server.is_set_up() || !platform.servers.has_way_to(server.id)) continue;
      const auto resumed = flags.try_emplace(server.id, std::make_shared<bool>(false)).first->second;
      const auto work = [&platform, gateway, server, resumed](const Cancelled& stopping) {
        if (!watch(platform, server, stopping)) return;
        if (*resumed) {
          keep_up(platform, server.id, stopping);
        } else {
          resume(platform, server, gateway, stopping);
          *resumed = true;
        }
        apply_pending(platform, server.id, stopping);
      };
      const Millis interval = platform.servers.is_here(server.id) ? millis(1min) : millis(15s);
      tasks.push_back({.key = server.id == first_server ? "services" : fmt::format("services {}", server.id),
                       .next = [interval](Millis last_run) { return last_run + interval; },
                       .work = work,
                       .at_start = true});
    }
    return tasks;
  };
}

}  // namespace platen::hosting
