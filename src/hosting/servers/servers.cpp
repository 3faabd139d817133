#include "hosting/servers/servers.h"

#include <fmt/format.h>

#include "base/files.h"
#include "http/client.h"
#include "jobs/runner.h"

namespace platen::hosting {
namespace {

using namespace std::chrono_literals;
using store::number_in;
using store::text_in;

/// Longer than it takes the next probe to fail too, so that nothing waits for a server that stays away.
constexpr auto time_given_up = 45s;
constexpr std::string_view remote_via = "server ";

Server server_from(const store::Row& row, const Settings& settings) {
  const std::string dev_domain = text_in(row, "dev_domain");
  return {.id = number_in(row, "id"),
          .name = text_in(row, "name"),
          .ssh_host = text_in(row, "ssh_host"),
          .ssh_port = number_in(row, "ssh_port"),
          .ssh_user = text_in(row, "ssh_user"),
          .host_key = text_in(row, "host_key"),
          .folder = text_in(row, "folder"),
          .public_ip = text_in(row, "public_ip"),
          .dev_domain = dev_domain.empty() ? lower(settings.domain) : dev_domain,
          .dns_provider = text_in(row, "dns_provider"),
          .acme_email = text_in(row, "acme_email"),
          .own_mail_hostname = text_in(row, "mail_hostname"),
          .wants_wildcard = number_in(row, "wants_wildcard") != 0,
          .sealed_wildcard = text_in(row, "sealed_wildcard"),
          .status = text_in(row, "status"),
          .last_error = text_in(row, "last_error"),
          .last_seen_at = integer_of(at(row, "last_seen_at")),
          .failed_at = integer_of(at(row, "failed_at")),
          .created_at = integer_of(at(row, "created_at"))};
}

Error unreachable(const Server& server, const std::string& cause) {
  return Error(502, fmt::format("The server {} cannot be reached: {}.", server.name, cause),
               fmt::format("POST /api/servers/{}/test tries it again.", server.id))
      .with("unreachableServerId", server.id);
}

}  // namespace

bool Server::is_public() const {
  return !("." + dev_domain).ends_with(".localhost");
}

Place::Place(Servers& servers, std::int64_t id) : servers_(servers), id_(id), job_(jobs::current_job()) {}

Json Place::call(const std::string& action, Object arguments, const Streams& streams) const {
  if (job_ != 0) arguments["forJob"] = job_;
  if (servers_.is_here(id_)) return servers_.own_host().call(action, arguments, streams);
  return servers_.reach(id_, false,
                        [&](host::Ssh& link) { return host_behind(link).call(action, arguments, streams); });
}

Servers::Servers(store::Database& database, Preferences& preferences, const Settings& settings,
                 const std::filesystem::path& folder, Command own_host)
    : database_(database),
      preferences_(preferences),
      settings_(settings),
      folder_(folder),
      own_host_(std::move(own_host)) {}

std::vector<Server> Servers::list() const {
  std::vector<Server> servers;
  for (const auto& row : database_.run("SELECT * FROM servers ORDER BY id"))
    servers.push_back(server_from(row, settings_));
  return servers;
}

std::optional<Server> Servers::find(std::int64_t id) const {
  const auto rows = database_.run("SELECT * FROM servers WHERE id = $1", {id});
  return rows.empty() ? std::nullopt : std::optional(server_from(rows.front(), settings_));
}

Server Servers::get(std::int64_t id) const {
  if (auto server = find(id)) return std::move(*server);
  throw Error(404, fmt::format("There is no server {}.", id), "GET /api/servers lists them.");
}

std::int64_t Servers::add(const std::string& name) {
  return database_
      .number("INSERT INTO servers (name, folder, created_at) VALUES ($1, $2, $3) RETURNING id",
              {name, Server().folder, now()})
      .value();
}

void Servers::set(std::int64_t id, const Object& columns) {
  database_.transaction([&] {
    for (const auto& [column, value] : columns) {
      const std::string sql =
          fmt::format("UPDATE servers SET {} = $2 WHERE id = $1", std::string_view(column));
      database_.run(sql, {id, value.is_string() ? store::Parameter(std::string_view(value.get_string()))
                                                : integer_of(value)});
    }
  });
}

void Servers::remove(std::int64_t id) {
  database_.run("DELETE FROM servers WHERE id = $1", {id});
}

bool Servers::is_here(std::int64_t id) {
  if (id != first_server) return false;
  std::call_once(located_, [&] {
    if (!database_.is_shared()) return;
    create_private_file(folder_ / "folder.id", random_uuid());
    const Json own(trim(read_file(folder_ / "folder.id", megabyte)));
    database_.transaction([&] {
      if (preferences_.get("firstServerFolder").is_null()) preferences_.set({{"firstServerFolder", own}});
      is_on_first_ = preferences_.get("firstServerFolder") == own;
      if (is_on_first_) set(first_server, {{"folder", folder_.string()}});
    });
  });
  return is_on_first_;
}

Json Servers::identity() {
  if (Json stored = preferences_.get("sshIdentity"); !stored.is_null()) return stored;
  const Object made = host::make_identity(folder_ / "ssh");
  database_.transaction([&] {
    if (preferences_.get("sshIdentity").is_null()) preferences_.set({{"sshIdentity", made}});
  });
  return preferences_.get("sshIdentity");
}

std::string Servers::public_key() {
  return text_of(at(identity(), "publicKey"));
}

std::shared_ptr<host::Ssh> Servers::link_to(const Server& server) {
  const host::SshTarget target{.host = server.ssh_host,
                               .port = server.ssh_port,
                               .user = server.ssh_user,
                               .host_key = server.host_key,
                               .identity = text_of(at(identity(), "privateKey")),
                               .web_port = settings_.http_port,
                               .host_command = {"env", fmt::format("PLATEN_OFFLINE={}", settings_.offline),
                                                "platen", "--data", server.folder, "host"}};
  const std::scoped_lock lock(mutex_);
  auto& link = links_[fmt::format("{} {} {}", target.user, target.host, target.port)];
  if (!link || link->target() != target) link = std::make_shared<host::Ssh>(folder_ / "ssh", target);
  return link;
}

void Servers::reconnect(const Server& server) {
  link_to(server)->close();
}

Json Servers::reach(std::int64_t id, bool insists, const std::function<Json(host::Ssh&)>& work) {
  const Server server = get(id);
  if (server.ssh_host.empty()) {
    throw Error(409, fmt::format("This Platen is not on the server {}, and has no way to it.", server.name),
                fmt::format("Give that its sshHost with PATCH /api/servers/{}.", id));
  }
  const bool was_away = server.status == "unreachable";
  if (was_away && !insists && server.failed_at > now() - millis(time_given_up))
    throw unreachable(server, server.last_error);
  try {
    Json result = work(*link_to(server));
    if (insists || was_away) set(id, {{"last_seen_at", now()}});
    if (was_away) set(id, {{"status", "ok"}, {"last_error", ""}});
    return result;
  } catch (const host::LinkFailure& failure) {
    if (failure.is_down && server.is_set_up()) {
      set(id, {{"status", "unreachable"}, {"last_error", failure.what()}, {"failed_at", now()}});
    }
    throw unreachable(server, failure.what());
  }
}

bool Servers::probe(std::int64_t id, const Cancelled& cancelled) {
  if (is_here(id)) return true;
  try {
    reach(id, true, [&](host::Ssh& link) { return Json(link.run({"true"}, {.cancelled = cancelled})); });
    return true;
  } catch (const Error& error) {
    if (!is_unreachable(error)) throw;
    return false;
  }
}

std::string Servers::tunnel_for(const std::string& via) {
  const auto id =
      via.starts_with(remote_via) ? parse_integer(via.substr(remote_via.size())).value() : first_server;
  try {
    return is_here(id) ? ""
                       : text_of(reach(id, false, [](host::Ssh& link) { return Json(link.web_socket()); }));
  } catch (const Error& error) {
    throw http::Failure(http::Failure::Kind::no_connection, false, trim(error.what(), "."));
  }
}

std::string Servers::via_of(std::int64_t id) const {
  return id == first_server ? fmt::format("127.0.0.1:{}", settings_.http_port)
                            : fmt::format("{}{}", remote_via, id);
}

host::Host host_behind(host::Ssh& link) {
  return host::Host([&link](const Streams& streams) { return link.run_host(streams); });
}

bool is_unreachable(const Error& error) {
  return error.details().contains("unreachableServerId");
}

}  // namespace platen::hosting
