// The machines that run sites.

#include <fmt/format.h>

#include "base/cache.h"
#include "hosting/dns/lookup.h"
#include "hosting/dns/wildcard.h"
#include "hosting/offsite/copies.h"
#include "hosting/runtime.h"
#include "hosting/servers/applying.h"
#include "hosting/servers/enrolment.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::first_server;
using hosting::Server;

Server server_in(const Call& call) {
  return call.platform().servers.get(call.number("id").value());
}

std::int64_t count_sites(const Call& call, const Server& server) {
  return call.platform()
      .database.number("SELECT count(*) FROM hosted_sites WHERE server_id = $1", {server.id})
      .value();
}

Object describe(const Call& call, const Server& server) {
  const bool has_ssh = !server.ssh_host.empty();
  return {{"id", server.id},
          {"name", server.name},
          {"kind", server.id == first_server ? "local" : "ssh"},
          {"sshHost", or_null(server.ssh_host)},
          {"sshPort", has_ssh ? Json(server.ssh_port) : Json()},
          {"sshUser", or_null(has_ssh ? server.ssh_user : "")},
          {"hostKeySha256", or_null(has_ssh ? host::fingerprint_of(server.host_key) : "")},
          {"publicIp", or_null(server.public_ip)},
          {"devDomain", server.dev_domain},
          {"dnsProvider", or_null(server.dns_provider)},
          {"status", server.status},
          {"lastSeenAt", or_null(call.platform().servers.is_here(server.id) ? now() : server.last_seen_at)},
          {"lastError", or_null(server.last_error)},
          {"sitesCount", count_sites(call, server)},
          {"createdAt", or_null(server.created_at)}};
}

Error failed_checks(const Array& checks) {
  return Error(502, fmt::format("The server fails the check {}. {}", text_of(at(checks.back(), "name")),
                                text_of(at(checks.back(), "detail"))))
      .with("checks", checks);
}

void pin_host_key(const Call& call, Server& server) {
  try {
    server.host_key = host::scan_host_key(server.ssh_host, server.ssh_port);
  } catch (const host::LinkFailure& failure) {
    throw failed_checks(
        Array(1, Object{{"name", "ssh"},
                        {"ok", false},
                        {"detail", fmt::format("It cannot be reached: {}.", failure.what())}}));
  }
  const std::string found = host::fingerprint_of(server.host_key);
  if (const std::string expected = trim(call.text("hostKeySha256"));
      !expected.empty() && !contains({found, found.substr(7)}, expected)) {
    throw Error(409, fmt::format("The machine has the host key {}, and not the one that was given.", found),
                "Check its address.");
  }
}

/// The server with what the body gives.
Server with_inputs(const Call& call, Server server) {
  for (const auto& [input, member] : {std::pair{"name", &Server::name},
                                      {"sshHost", &Server::ssh_host},
                                      {"sshUser", &Server::ssh_user},
                                      {"dnsProvider", &Server::dns_provider},
                                      {"acmeEmail", &Server::acme_email},
                                      {"publicIp", &Server::public_ip}}) {
    if (call.body().contains(input)) server.*member = trim(call.text(input));
  }
  server.ssh_port = call.number("sshPort").value_or(server.ssh_port);
  if (server.name.empty()) throw Error(400, "The name is empty.");
  if (call.body().contains("devDomain") && call.text("devDomain") != server.dev_domain)
    server.dev_domain = domain_in(call, "devDomain");
  if (server.id != first_server && !server.is_public())
    throw Error(400, "devDomain must be a name that leads to the server, and so not localhost.");
  if (!server.public_ip.empty()) {
    server.public_ip = hosting::canonical_address(server.public_ip).value_or("");
    if (server.public_ip.empty()) throw Error(400, "publicIp is not an IPv4 or IPv6 address.");
  }
  return server;
}

void refuse_twin(const Call& call, const Server& server) {
  for (const Server& other : call.platform().servers.list()) {
    const bool is_same_machine =
        !server.ssh_host.empty() && other.ssh_host == server.ssh_host && other.ssh_port == server.ssh_port;
    const bool has_same_key = !server.host_key.empty() && other.host_key == server.host_key;
    if (other.id == server.id || (other.name != server.name && !is_same_machine && !has_same_key)) continue;
    throw Error(409, fmt::format("Server {} has that {} already.", other.id,
                                 other.name == server.name ? "name"
                                 : is_same_machine         ? "address"
                                                           : "host key"));
  }
}

void store(const Call& call, const Server& server, const Server& before) {
  Object columns{{"name", server.name},
                 {"ssh_host", server.ssh_host},
                 {"ssh_port", server.ssh_port},
                 {"ssh_user", server.ssh_user},
                 {"host_key", server.host_key},
                 {"public_ip", server.public_ip},
                 {"dns_provider", server.dns_provider},
                 {"acme_email", server.acme_email}};
  // Until it is given one, the first server's follows the setting.
  if (server.dev_domain != before.dev_domain) columns["dev_domain"] = server.dev_domain;
  call.platform().servers.set(server.id, columns);
}

Reply enrol(Call& call) {
  const hosting::Platform& platform = call.platform();
  Server server = with_inputs(call, {});
  refuse_twin(call, server);
  pin_host_key(call, server);
  refuse_twin(call, server);
  if (server.public_ip.empty()) server.public_ip = hosting::canonical_address(server.ssh_host).value_or("");
  if (server.public_ip.empty() && hosting::may_look_up(platform.settings)) {
    const Strings found = hosting::look_up(platform.settings, hosting::RecordType::a, server.ssh_host);
    if (!found.empty()) server.public_ip = found.front();
  }
  const bool provisions = call.flag("provision");
  Server entering = server;
  if (provisions) entering.ssh_user = call.text("rootUser");
  Array checks = hosting::check_server(platform, entering);
  if (provisions) checks.resize(1);  // The rest is the job's to bring about.
  if (!hosting::have_passed(checks)) throw failed_checks(checks);

  std::optional<jobs::Job> job;
  platform.database.transaction([&] {
    refuse_twin(call, server);
    server.id = platform.servers.add(server.name);
    store(call, server, {});
    platform.servers.set(server.id,
                         {{"status", provisions ? "provisioning" : "ok"}, {"last_seen_at", now()}});
    if (provisions)
      job = platform.jobs.add(hosting::for_server(call.order("", "", pick(call.body(), {"rootUser"})), server,
                                                  "server.provision", "Set up"));
  });
  const Object described = describe(call, platform.servers.get(server.id));
  if (!job)
    return {.body = Object{{"server", described},
                           {"checks", checks},
                           {"dns", hosting::point_dev_domain(platform, server)}}};
  Reply reply = call.accepted(*job);
  reply.body.as_object()["server"] = described;
  return reply;
}

Json vetted_folder(const Call& call, const Server& server, const char* input) {
  Json storage = call.platform().on(server.id).call("storage.describe", {{"path", call.input(input)}});
  if (is_true(at(storage, "usable"))) return storage;
  throw Error(400, fmt::format("{} cannot hold the backups. {}", input, text_of(at(storage, "problem"))),
              "Name an empty folder.");
}

void set_backup_root(const Call& call, const Server& server) {
  const Json path = at(vetted_folder(call, server, "backupRoot"), "path");
  if (path == at(call.platform().on(server.id).call("storage.describe"), "path")) return;
  if (!call.platform().backups.list({.server_id = server.id}).empty()) {
    throw Error(409, "The server has backups, which would have to be moved.",
                fmt::format("POST /api/servers/{}/backups/relocate does that.", server.id));
  }
  hosting::set_note(call.platform(), server.id, "backupRoot",
                    call.platform().on(server.id).call("storage.relocate", {{"path", path}}));
}

Reply alter(Call& call) {
  const hosting::Platform& platform = call.platform();
  const Server before = server_in(call);
  Server server = with_inputs(call, before);
  if (!server.ssh_host.empty() && (call.flag("retrustHostKey") || server.host_key.empty()))
    pin_host_key(call, server);
  refuse_twin(call, server);
  if (call.body().contains("backupRoot")) set_backup_root(call, before);
  store(call, server, before);
  if (!server.ssh_host.empty()) platform.servers.probe(server.id);
  Object answer = describe(call, platform.servers.get(server.id));
  const bool is_readdressed = server.dev_domain != before.dev_domain || server.public_ip != before.public_ip;
  if (is_readdressed) {
    for (const Server& any : platform.servers.list()) {
      for (const char* part : {"web", "ftp"}) {
        if (!platform.records.hosted_on(any.id).empty()) hosting::mark_pending(platform, any.id, part);
      }
    }
    hosting::reconcile_readdressed(platform, server.id);
    if (server.wants_wildcard) hosting::order_wildcard(platform, server, call.order("", ""));
  }
  if (is_readdressed || server.dns_provider != before.dns_provider)
    answer["dns"] = hosting::point_dev_domain(platform, server);
  return {.body = answer};
}

Reply show_info(Call& call) {
  static Cache<Object> known(std::chrono::minutes(1));
  const Server server = server_in(call);
  const auto oldest = std::chrono::steady_clock::now() - std::chrono::minutes(call.flag("refresh") ? 0 : 1);
  return {.body = *known.get(std::to_string(server.id), oldest, [&] {
    Object facts{{"serverId", server.id}, {"readAt", now()}};
    assign(facts, call.platform().on(server.id).call("machine.facts").as_object());
    facts.erase("inUse");
    facts["phpVersions"] = array_of(hosting::php_versions(call.platform(), server.id));
    return facts;
  })};
}

Reply test(Call& call) {
  const Server server = server_in(call);
  const Array checks = hosting::check_server(call.platform(), server);
  const bool ok = hosting::have_passed(checks);
  if (ok && server.status != "provisioning") {
    call.platform().servers.set(server.id, {{"status", "ok"}, {"last_error", ""}, {"last_seen_at", now()}});
  } else if (!ok && at(checks.back(), "name") == "ssh") {
    call.platform().servers.probe(server.id);
  }
  return {.body = Object{{"ok", ok}, {"checks", checks}}};
}

Reply update(Call& call) {
  const Server server = server_in(call);
  if (server.id == first_server)
    throw Error(409, "The first server has the panel's own program.",
                "POST /api/system/update updates that.");
  return call.accepted(call.platform().jobs.add(
      hosting::for_server(call.order("", "", call.body()), server, "server.update", "Update")));
}

Reply relocate(Call& call) {
  const Server server = server_in(call);
  vetted_folder(call, server, "to");
  return call.accepted(call.platform().jobs.add(hosting::for_server(
      call.order("", "", call.body()), server, "server.relocateBackups", "Relocate the backups of")));
}

Reply unregister(Call& call) {
  const hosting::Platform& platform = call.platform();
  const Server server = server_in(call);
  if (server.id == first_server) throw Error(409, "The first server cannot be removed.");
  platform.database.transaction([&] {
    if (const auto count = count_sites(call, server); count > 0) {
      throw Error(409, fmt::format("{} still has {} sites.", server.name, count),
                  "Move or delete them first.");
    }
    for (const jobs::Job& job : platform.jobs.active()) {
      if (job.server_id == server.id || at(job.parameters, "targetServerId") == server.id)
        throw jobs::conflict_with(job);
    }
    auto backups = platform.backups.list({.server_id = server.id});
    std::erase_if(backups, [](const hosting::Backup& backup) { return !backup.files_present; });
    const auto forwarded = platform.records.hosted_on(server.id);
    if ((!backups.empty() || !forwarded.empty()) && !call.flag("force")) {
      throw Error(409,
                  fmt::format("{} holds {} backups, and {} sites whose move is not finalised.", server.name,
                              backups.size(), forwarded.size()),
                  "Fetch or delete those, and finalise these; or pass force to forget them.");
    }
    for (hosting::Site site : forwarded) {
      site.move.reset();
      platform.records.save_move(site);
      platform.jobs.add_once(
          hosting::for_site(hosting::own_order("site.reconcile", "Apply a new address"), site));
    }
    platform.database.run("UPDATE backups SET files_present = 0 WHERE server_id = $1", {server.id});
    hosting::drop_lost_backups(platform);
    if (platform.preferences.number("defaultServerId") == server.id)
      platform.preferences.set({{"defaultServerId", first_server}});
    platform.servers.remove(server.id);
  });
  if (server.status == "ok") hosting::retire_server(platform, server);
  return {.body = Object{{"removed", server.id}}};
}

const std::string unix_user = R"j("type": "string", "pattern": "^[a-z_][a-z0-9_-]{0,31}$")j";
const std::string absolute_path = R"j({"type": "string", "pattern": "^/\\PC{1,500}$"})j";
const std::string record_inputs = R"j({
  "name": {"type": "string", "pattern": "^\\PC{1,60}$"},
  "sshHost": {"type": "string", "pattern": "^[A-Za-z0-9:][A-Za-z0-9.:-]{0,252}$"},
  "sshPort": {"type": "integer", "minimum": 1, "maximum": 65535},
  "sshUser": {"description": "At first root. Any other needs sudo without a password.", )j" +
                                  unix_user + R"j(},
  "hostKeySha256": {"type": "string", "description": "The key to expect. Left out, the one that answers is pinned."},
  "devDomain": {"type": "string", "description": "Its sites are SLUG. and this."},
  "publicIp": {"type": ["string", "null"], "description": "At first that of sshHost."},
  "dnsProvider": {"enum": ["cloudflare", "", null], "description": "With one, Platen writes the record *.devDomain."},
  "acmeEmail": )j" + email_address +
                                  ",";

}  // namespace

Declarations server_operations() {
  Declarations all{
      {.endpoint = "GET /api/servers",
       .summary = "List the servers, with their status and number of sites.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{items, total}",
       .list = "items",
       .handler =
           [](Call& call) {
             return Reply{
                 .body = Object{{"items", array_from(call.platform().servers.list(), [&](const Server& one) {
                                   return describe(call, one);
                                 })}}};
           }},
      {.endpoint = "POST /api/servers",
       .summary = "Enrol a machine that has the panel's SSH key. With provision, a job first sets up a bare "
                  "Debian 12.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .body =
           record_inputs +
           R"("provision": {"type": "boolean"}, "rootUser": {"default": "root", "description": "Who provisions.", )" +
           unix_user + "}}",
       .required = {"name", "sshHost", "devDomain"},
       .returns = "{server, checks, dns}, or with provision 202 {server, job}",
       .status = 201,
       .handler = enrol},
      {.endpoint = "GET /api/servers/ssh-public-key",
       .summary = "Show the key that a server must have in authorized_keys.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{publicKey}",
       .handler =
           [](Call& call) {
             return Reply{.body = Object{{"publicKey", call.platform().servers.public_key()}}};
           }},
      {.endpoint = "GET /api/servers/:id",
       .summary = "Show one server.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{id, name, status, sshHost, hostKeySha256, publicIp, devDomain, lastError, …}",
       .handler = [](Call& call) { return Reply{.body = describe(call, server_in(call))}; }},
      {.endpoint = "GET /api/servers/:id/info",
       .summary =
           "Show a server's system, processors, memory, disk and versions of PHP, as of the last minute.",
       .level = Level::read,
       .tool = Tool::get,
       .query = R"({"refresh": {"type": "boolean"}})",
       .returns = "{hostname, os, kernel, cpus, memTotalBytes, diskFreeBytes, platenVersion, phpVersions, …}",
       .handler = show_info},
      {.endpoint = "PATCH /api/servers/:id",
       .summary = "Change a server's record. A new devDomain gives its sites new development names.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .body =
           record_inputs +
           R"("retrustHostKey": {"type": "boolean", "description": "Pin the key that answers now."}, "backupRoot": )" +
           absolute_path + "}",
       .returns = "The server",
       .handler = alter},
      {.endpoint = "POST /api/servers/:id/test",
       .summary = "Check that a server answers and can host sites.",
       .level = Level::manage,
       .tool = Tool::change,
       .returns = "{ok, checks: [{name, ok, detail}]}",
       .handler = test},
      {.endpoint = "POST /api/servers/:id/update",
       .summary =
           "Give a server the panel's release of Platen and any missing packages. Its sites keep serving.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .jobs = Jobs::always,
       .body = R"({"rootUser": {"description": "Left out, its sshUser.", )" + unix_user + "}}",
       .handler = update},
      {.endpoint = "GET /api/servers/:id/storage",
       .summary = "Show the folder that holds a server's backups, or whether another could.",
       .level = Level::read,
       .tool = Tool::get,
       .query = R"({"path": )" + absolute_path + "}",
       .returns = "{path, exists, usedBytes, freeBytes, totalBytes, usable, problem}",
       .handler =
           [](Call& call) {
             return Reply{.body = call.platform()
                                      .on(server_in(call).id)
                                      .call("storage.describe", {{"path", call.input("path")}})};
           }},
      {.endpoint = "POST /api/servers/:id/backups/relocate",
       .summary = "Move a server's backups to an empty folder, such as one on another disk.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .jobs = Jobs::always,
       .body = R"({"to": )" + absolute_path + "}",
       .required = {"to"},
       .handler = relocate},
      {.endpoint = "DELETE /api/servers/:id",
       .summary = "Forget a server that has no sites, and stop Platen's services on it.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .query =
           R"({"force": {"type": "boolean", "description": "Even if it holds backups, or forwards a moved site."}})",
       .returns = "{removed}",
       .handler = unregister},
  };
  return for_whole_panel(std::move(all));
}

}  // namespace platen::panel
