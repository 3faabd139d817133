#include "hosting/servers/moving.h"

#include <fmt/format.h>

#include <algorithm>

#include "hosting/addresses.h"
#include "hosting/backing_up.h"
#include "hosting/dns/lookup.h"
#include "hosting/dns/records.h"
#include "hosting/life_cycle.h"
#include "hosting/runtime.h"
#include "hosting/servers/enrolment.h"
#include "hosting/servers/move_copy.h"
#include "hosting/traffic/counting.h"
#include "hosting/visit.h"

// The record of a move is stored before anything is copied, and goes only when one of the two servers has
// nothing of the site. Whether the site has moved is for the old server to say: see host/moves.cpp.

namespace platen::hosting {
namespace {

using namespace std::chrono_literals;

constexpr auto time_to_forward = 24h;

Site placed_on(const Platform& platform, Site site, std::int64_t server_id) {
  site.server_id = server_id;
  site.address.via = platform.servers.via_of(server_id);
  return site;
}

void record_switch(const Platform& platform, Site& site) {
  site = placed_on(platform, site, site.move.value().target_id);
  site.move.value().switched_at = now();
  platform.database.transaction([&] {
    platform.records.save(site);
    platform.records.save_move(site);
    platform.database.run("UPDATE hosted_sites SET log_cursor = NULL WHERE site_id = $1", {site.id});
    platform.database.run(
        "UPDATE jobs SET server_id = $2 WHERE site_id = $1 AND finished_at IS NULL AND status = 'queued' AND "
        "lane = ''",
        {site.id, site.server_id});
  });
}

/// Asks the old server what became of a move that has not been recorded as switched. Returns whether the site
/// moved.
bool settle(const Platform& platform, Site& site) {
  if (site.move && !site.move->switched_at && is_true(platform.on(site).call("move.settle", site.on_host())))
    record_switch(platform, site);
  return site.move && site.move->switched_at;
}

void attempt(jobs::Run& run, const char* otherwise, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    run.warn(otherwise, error);
  }
}

Json finish_move(const Platform& platform, jobs::Run& run, const Site& site) {
  const Server target = platform.servers.get(site.server_id);
  run.info(fmt::format("The site is on {}, and its old server forwards to that.", target.name));
  Json backup_id;
  attempt(run, "The moved site has no backup on its new server yet.", [&] {
    if (site.status == "running") probe(platform, site);
    settle_backup(platform, run);
    backup_id = take_backup(platform, run, site, "move").id;
  });
  attempt(run, "DNS was not changed.", [&] { run.info(follow_in_dns(platform, site.own_domains, target)); });
  return Object{{"serverId", site.server_id},
                {"url", site.address.url},
                {"backupId", backup_id},
                {"closedMs", at(run.job().progress, "closedMs")},
                {"pendingMoveCleanup", describe_move(site)}};
}

void roll_back(const Platform& platform, jobs::Run& run, Site& site) {
  run.info("The site is where it was, and open.");
  attempt(run, "The unfinished copy is removed later.", [&] { discard_other_copy(platform, site); });
}

/// Takes {targetServerId, quiesce}.
Json move(const Platform& platform, jobs::Run& run) {
  Site site = begin_on_site(platform, run);
  if (site.move && !settle(platform, site)) discard_other_copy(platform, site);
  const Server target = platform.servers.get(run.parameter("targetServerId").as_int64());
  check_move(platform, site, target);
  attempt(run, "Its latest visits were not counted.",
          [&] { count_traffic(platform, {site}, run.cancelled()); });
  site.move = Move{site.server_id, target.id, site.database};
  platform.records.save_move(site);
  try {
    copy_and_switch(platform, run, site, placed_on(platform, site, target.id),
                    text_of(run.parameter("quiesce")));
  } catch (const std::exception&) {
    if (!settle(platform, site)) {
      roll_back(platform, run, site);
      throw;
    }
  }
  if (!site.move.value().switched_at) record_switch(platform, site);
  return finish_move(platform, run, site);
}

Json recover_move(const Platform& platform, jobs::Run& run) {
  Site site = begin_on_site(platform, run);
  if (settle(platform, site) && run.parameter("targetServerId") == site.server_id)
    return finish_move(platform, run, site);
  if (site.move && !site.move->switched_at) roll_back(platform, run, site);
  throw jobs::stopped_midway("The site is where it was; move it again.");
}

/// It can be run again.
Json finalize(const Platform& platform, jobs::Run& run) {
  Site site = begin_on_site(platform, run);
  // A move that turns out to have succeeded gets its time to forward.
  if (site.move && !site.move->switched_at && settle(platform, site)) return finish_move(platform, run, site);
  run.step("Removing the copy on the other server.");
  discard_other_copy(platform, site);
  reconcile(platform, run);
  return Object{{"serverId", site.server_id}, {"url", platform.records.get(site.id).address.url}};
}

bool has_settled_in_dns(const Platform& platform, const Site& site) {
  const Server server = platform.servers.get(site.server_id);
  const Strings names =
      site.own_domains.empty() ? Strings{site.slug + "." + server.dev_domain} : site.own_domains;
  const std::string old_address = platform.servers.get(site.move.value().source_id).public_ip;
  try {
    return std::ranges::all_of(names, [&](const std::string& name) {
      const Strings found = addresses_of(platform.settings, name);
      return contains(found, server.public_ip) && !contains(found, old_address);
    });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void check_move(const Platform& platform, const Site& site, const Server& target) {
  if (target.id == site.server_id)
    throw Error(400, fmt::format("{} is on {} already.", site.slug, target.name));
  if (site.move && site.move->switched_at) {
    throw Error(409, fmt::format("The last move of {} has not been finalised.", site.slug),
                fmt::format("Once its DNS has changed, call POST /api/sites/{}/move/finalize.", site.slug));
  }
  if (target.public_ip.empty() || !target.is_public()) {
    throw Error(
        409, fmt::format("The old server could not forward to {}, which has no public address.", target.name),
        fmt::format("Give it a publicIp and a devDomain with PATCH /api/servers/{}.", target.id));
  }
  if (!contains(php_versions(platform, target.id), site.php_version)) {
    throw Error(409, fmt::format("{} lacks PHP {}, which the site has.", target.name, site.php_version),
                "Install it there, or switch the site's PHP first.");
  }
}

void discard_other_copy(const Platform& platform, Site& site) {
  if (!site.move) return;
  settle(platform, site);
  const auto other = site.server_id == site.move->source_id ? site.move->target_id : site.move->source_id;
  const Place place = platform.on(other);
  place.call("job.clear", {{"job", jobs::current_job()}});
  place.call("services.up");
  place.call("site.remove", site.on_host());

  place.call("database.remove", site.on_host({{"database", site.move->database}}));
  site.move.reset();
  platform.records.save_move(site);
  for (const auto id : {other, site.server_id}) publish(platform, id);
  place.call("site.remove", site.on_host());  // Its log folder, which a publish() may have made again.
}

std::vector<jobs::Job> finalize_due_moves(const Platform& platform, const jobs::Order& model) {
  std::vector<jobs::Job> queued;
  for (const auto& row : platform.database.run("SELECT site_id FROM moves")) {
    const Site site = platform.records.get(store::number_in(row, "site_id"));
    if (!site.move || !platform.jobs.active(site.id).empty()) continue;
    const auto answers = [&](std::int64_t id) { return platform.servers.get(id).status == "ok"; };
    const auto switched_at = site.move->switched_at;
    const bool is_due = !switched_at || (*switched_at + millis(time_to_forward) <= now() &&
                                         has_settled_in_dns(platform, site));
    if (!is_due || !answers(site.move->source_id) || !answers(site.move->target_id)) continue;
    jobs::Order order = for_site(model, site);
    order.type = "site.moveFinalize";
    order.summary = switched_at ? "Finalise the move" : "Remove what a failed move has left";
    queued.push_back(platform.jobs.add_once(order));
  }
  return queued;
}

Json describe_move(const Site& site) {
  if (!site.move || !site.move->switched_at) return nullptr;
  const Millis moved_at = *site.move->switched_at;
  return Object{{"sourceServerId", site.move->source_id},
                {"targetServerId", site.move->target_id},
                {"movedAt", moved_at},
                {"finalizesAt", moved_at + millis(time_to_forward)}};
}

void add_move_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "site.move",
                   .label = "Move a site",
                   .description = "Moves a site to another server, or leaves it where it was.",
                   .work = bound(platform, move),
                   .recover = bound(platform, recover_move),
                   .limit = 24h,
                   .heavy = true});
  types.push_back(
      {.name = "site.moveFinalize",
       .label = "Finalise a move",
       .description = "Removes a site from its old server, and gives it its new development name.",
       .work = bound(platform, finalize),
       .recover = bound(platform, finalize),
       .limit = 6h});
}

}  // namespace platen::hosting
