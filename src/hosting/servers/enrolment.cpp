#include "hosting/servers/enrolment.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <thread>

#include "base/files.h"
#include "base/log.h"
#include "base/version.h"
#include "host/assets.h"
#include "hosting/addresses.h"
#include "hosting/dns/wildcard.h"
#include "hosting/runtime.h"
#include "hosting/servers/applying.h"

namespace platen::hosting {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t least_free_megabytes = 1024;

std::string failures_in(const Array& checks) {
  return checks.empty() ? "" : text_of(at(checks.back(), "detail"));
}

/// Takes {serverId, rootUser}. It can be run again.
Json set_up(const Platform& platform, jobs::Run& run) {
  const Server server = platform.servers.get(run.job().server_id);
  Server as_root = server;
  if (!is_blank(run.parameter("rootUser"))) as_root.ssh_user = text_of(run.parameter("rootUser"));
  try {
    run.step(fmt::format("Installing Platen {} and the packages for hosting, as {}.", version(),
                         as_root.ssh_user));
    const auto link = platform.servers.link_to(as_root);
    if (!server.is_set_up() &&
        link->run({"sh", "-c",
                   R"(! ls -d "$0"/platen.db "$0"/folder.id "$0"/hosting/sites/* 2>/dev/null | grep -q .)",
                   server.folder},
                  {}) != 0) {
      throw Error(
          409,
          "The machine has a panel or sites of its own, or its user may not use sudo without a password.");
    }
    const std::string program = read_file(own_program(), 1024 * megabyte);
    const auto& assets = host::assets();
    const Strings words{"bash",
                        "-c",
                        assets.at("set-up-server"),
                        "set-up-server",
                        server.ssh_user,
                        platform.servers.public_key(),
                        sha256_of(program),
                        assets.at("apt-install"),
                        assets.at("platen-sites.service")};
    if (link->run(united(words, split(assets.at("server-packages"), " \n")),
                  {pieces_of(program), run.output(), run.output("warn"), run.cancelled()}) != 0) {
      throw Error(502, "The machine could not be set up.",
                  "The log says why. It must be Debian 12, on the panel's kind of processor.");
    }
    platform.servers.reconnect(as_root);
    platform.servers.reconnect(server);
    run.step("Checking the server.");
    if (const Array checks = check_server(platform, server); !have_passed(checks)) {
      throw Error(502, failures_in(checks)).with("result", Object{{"checks", checks}});
    }
  } catch (const Error& error) {
    const std::string cause = dynamic_cast<const host::LinkFailure*>(&error) != nullptr
                                  ? fmt::format("{} cannot be reached: {}.", server.name, error.what())
                                  : error.sentences();
    if (!server.is_set_up()) platform.servers.set(server.id, {{"status", "error"}, {"last_error", cause}});
    if (dynamic_cast<const Interrupted*>(&error) != nullptr) throw;
    throw Error(error.status(), cause).with(error.details());
  }
  platform.servers.set(server.id, {{"status", "ok"}, {"last_error", ""}, {"last_seen_at", now()}});
  reconcile_server(platform, server.id, "Apply a new release or new settings");
  if (!server.is_set_up()) run.info(point_dev_domain(platform, server));
  return Object{{"serverId", server.id}, {"version", version()}};
}

/// Takes {to}.
Json relocate(const Platform& platform, jobs::Run& run) {
  run.step("Copying the backups, and then removing the old ones.");
  const Json path =
      platform.on(run.job().server_id)
          .call("storage.relocate", {{"path", run.parameter("to")}}, {.cancelled = run.cancelled()});
  set_note(platform, run.job().server_id, "backupRoot", path);
  return Object{{"path", path}};
}

/// Waits until the server answers, and no earlier attempt of the job is at work there. False if the job is
/// stopped.
bool await_server(const Platform& platform, jobs::Run& run, std::int64_t server_id) {
  // A recovery is not interrupted by a request to cancel, but this wait may be.
  const auto is_stopped = [&] {
    return run.cancelled()() || platform.jobs.find(run.job().id).value().cancel_requested;
  };
  for (;; std::this_thread::sleep_for(1s)) {
    try {
      if (platform.servers.probe(server_id)) {
        platform.on(server_id).call("job.clear", {{"job", run.job().id}});
        return true;
      }
    } catch (const Error& error) {
      if (!is_unreachable(error)) throw;
    }
    if (is_stopped()) return false;
  }
}

}  // namespace

Array check_server(const Platform& platform, const Server& server) {
  const bool is_here = platform.servers.is_here(server.id);
  const auto link = is_here ? nullptr : platform.servers.link_to(server);
  const host::Host host = is_here ? platform.servers.own_host() : host_behind(*link);
  const auto require = [](bool holds, const std::string& otherwise) {
    if (!holds) throw Error(502, otherwise);
  };
  Json facts;
  std::vector<std::pair<const char*, std::function<std::string()>>> steps{
      {"ssh",
       [&] {
         require(link->run({"true"}, {}) == 0,
                 fmt::format("{} may not use sudo without a password.", server.ssh_user));
         return fmt::format("It answers with the host key {}.", host::fingerprint_of(server.host_key));
       }},
      {"platen",
       [&] {
         require(is_here || link->run({"platen", "--version"}, {}) == 0,
                 "Platen is not installed there. Pass provision, or install its package.");
         facts = host.call("machine.facts");
         const std::string found = text_of(at(facts, "platenVersion"));
         require(found == version(),
                 fmt::format("It has Platen {}, and the panel {}. Update it, or pass provision.", found,
                             version()));
         return fmt::format("It has Platen {}.", found);
       }},
      {"vacant",
       [&] {
         require(server.id != 0 || !is_true(at(facts, "inUse")), "It has a panel or sites of its own.");
         return "No other panel has sites there.";
       }},
      {"hosting",
       [&] {
         host.call("machine.examine");
         return "It has the programs for hosting, and can make sandboxes.";
       }},
      {"disk", [&] {
         const auto free =
             integer_of(at(facts, "diskFreeBytes")).value_or(0) / static_cast<std::int64_t>(megabyte);
         require(free >= least_free_megabytes, fmt::format("Its disk has only {} MB free.", free));
         return fmt::format("Its disk has {} MB free.", free);
       }}};
  Array checks;
  for (const auto& [name, step] : steps | std::views::drop(is_here ? 1 : 0)) {
    Object check{{"name", name}, {"ok", false}};
    try {
      check["detail"] = step();
      check["ok"] = true;
    } catch (const host::LinkFailure& failure) {
      check["detail"] = fmt::format("It cannot be reached: {}.", failure.what());
    } catch (const Error& error) {
      check["detail"] = error.sentences();
    }
    checks.emplace_back(check);
    if (!have_passed(checks)) break;
  }
  return checks;
}

bool have_passed(const Array& checks) {
  return std::ranges::all_of(checks, [](const Json& check) { return is_true(at(check, "ok")); });
}

void retire_server(const Platform& platform, const Server& server) {
  try {
    host_behind(*platform.servers.link_to(server)).call("services.retire");
  } catch (const Error& error) {
    log_warning(fmt::format("The services of {} could not be stopped: {}", server.name, error.what()));
  }
  platform.servers.reconnect(server);
}

Server server_for_sites(const Platform& platform, std::int64_t id, const char* field) {
  auto server = platform.servers.find(id);
  if (!server) throw Error(400, fmt::format("{} names no server.", field), "GET /api/meta lists them.");
  if (server->status == "ok" || (server->is_set_up() && platform.servers.is_here(id)))
    return std::move(*server);
  throw Error(409,
              fmt::format("The server {} takes no site now: its status is {}.", server->name, server->status),
              fmt::format("POST /api/servers/{}/test says why.", id));
}

jobs::Order for_server(jobs::Order order, const Server& server, const char* type, const char* verb) {
  order.type = type;
  order.summary = fmt::format("{} {}", verb, server.name);
  order.server_id = server.id;
  order.lane = fmt::format("server {}", server.id);
  return order;
}

void reconcile_server(const Platform& platform, std::int64_t server_id, const std::string& summary) {
  for (const Site& site : platform.records.hosted_on(server_id)) {
    if (site.is_whole() && site.server_id == server_id)
      platform.jobs.add_once(for_site(own_order("site.reconcile", summary), site));
  }
}

void reconcile_readdressed(const Platform& platform, std::int64_t server_id) {
  for (const Site& site : platform.records.hosted_on(server_id)) {
    Site moved = site;
    give_address(platform, moved);
    const bool has_moved = moved.address.url != site.address.url || moved.address.via != site.address.via ||
                           moved.dev_hostname != site.dev_hostname;
    if (has_moved && site.is_whole())
      platform.jobs.add_once(for_site(own_order("site.reconcile", "Apply a new address"), site));
  }
}

std::vector<jobs::Job> follow_release(const Platform& platform) {
  std::vector<jobs::Job> queued;
  for (const Server& server : platform.servers.list()) {
    if (server.id != first_server && server.is_set_up()) {
      queued.push_back(platform.jobs.add_once(for_server(own_order(), server, "server.update", "Update")));
    }
  }
  reconcile_server(platform, first_server, "Apply a new release or new settings");
  return queued;
}

jobs::Workplaces workplaces(const Platform& platform) {
  return {.reaches =
              [&platform](const jobs::Job& job) {
                return job.server_id != first_server || platform.servers.has_way_to(first_server);
              },
          .check =
              [&platform](const jobs::Job& job) {
                // Only a server that is marked unreachable fails this at once.
                if (job.site_id == 0 || !job.lane.empty() || platform.servers.is_here(job.server_id)) return;
                if (platform.servers.get(job.server_id).status == "unreachable")
                  platform.on(job.server_id).call("machine.describe");
              },
          .clear =
              [&platform](jobs::Run& run) {
                return run.job().type.starts_with("server.") ||
                       await_server(platform, run, run.job().server_id);
              }};
}

void add_server_jobs(jobs::Types& types, const Platform& platform) {
  const auto add = [&](const char* name, const char* label, const char* description, const jobs::Work& work) {
    types.push_back({.name = name,
                     .label = label,
                     .description = description,
                     .work = work,
                     .recover = work,
                     .limit = 24h});
  };
  add("server.provision", "Set a server up", "Installs Platen and the packages for hosting on a new server.",
      bound(platform, set_up));
  add("server.update", "Update a server", "Gives a server the panel's release of Platen.",
      bound(platform, set_up));
  add("server.relocateBackups", "Relocate backups", "Moves a server's backups to another folder.",
      bound(platform, relocate));
}

}  // namespace platen::hosting
