#pragma once

// The machines that run sites: their records, and the way to each.

#include <map>

#include "base/clock.h"
#include "base/settings.h"
#include "host/host.h"
#include "host/ssh.h"
#include "hosting/preferences.h"

namespace platen::hosting {

/// The machine that the panel began on.
inline constexpr std::int64_t first_server = 1;

struct Server {
  std::int64_t id = 0;
  std::string name;
  std::string ssh_host;  ///< The first server has one only for Platens on other machines.
  std::int64_t ssh_port = 22;
  std::string ssh_user = "root";
  std::string host_key;
  std::string folder = "/var/lib/platen";  ///< Its data folder.
  std::string public_ip;
  std::string dev_domain;
  std::string dns_provider;
  std::string acme_email;
  std::string own_mail_hostname;
  bool wants_wildcard = false;
  std::string sealed_wildcard;
  std::string status = "ok";  ///< Or unreachable, provisioning or error.
  std::string last_error;
  std::optional<Millis> last_seen_at;
  std::optional<Millis> failed_at;
  std::optional<Millis> created_at;

  /// Whether its services listen on every address, and not only on loopback.
  bool is_public() const;
  /// Sites can be put on it, though it may be unreachable just now.
  bool is_set_up() const { return status == "ok" || status == "unreachable"; }
  std::string mail_hostname() const {
    return own_mail_hostname.empty() ? "mail." + dev_domain : own_mail_hostname;
  }
};

class Servers;

/// One server, as the job that this thread is doing reaches it.
class Place {
 public:
  Place(Servers& servers, std::int64_t id);

  /// See host::Host::call(). If the server cannot be reached, the 502 Error has its id as
  /// "unreachableServerId".
  Json call(const std::string& action, Object arguments = {}, const Streams& streams = {}) const;

 private:
  Servers& servers_;
  std::int64_t id_;
  std::int64_t job_;
};

class Servers {
 public:
  Servers(store::Database& database, Preferences& preferences, const Settings& settings,
          const std::filesystem::path& folder, Command own_host);

  /// By id.
  std::vector<Server> list() const;
  std::optional<Server> find(std::int64_t id) const;
  /// Throws a 404 Error.
  Server get(std::int64_t id) const;

  /// Stores a new one with its name and folder, and gives its id.
  std::int64_t add(const std::string& name);
  /// Sets some of its columns, to texts and numbers.
  void set(std::int64_t id, const Object& columns);
  void remove(std::int64_t id);

  /// Whether it is the machine and the data folder of this process.
  bool is_here(std::int64_t id);
  /// Whether it is that, or has an address for SSH.
  bool has_way_to(std::int64_t id) { return is_here(id) || !get(id).ssh_host.empty(); }
  const host::Host& own_host() const { return own_host_; }

  /// The panel's SSH identity, which is made when it is first needed.
  std::string public_key();

  /// The connection to a server, which need not be stored yet. It does not mind whether that is marked
  /// unreachable.
  std::shared_ptr<host::Ssh> link_to(const Server& server);
  /// After its program has been replaced.
  void reconnect(const Server& server);

  /// Tries a server even if it is marked unreachable, and marks it as it finds it. Returns whether it
  /// answers.
  bool probe(std::int64_t id, const Cancelled& cancelled = {});

  /// For http::Client::Tunnels.
  std::string tunnel_for(const std::string& via);
  /// What a site on this server has as its `via`.
  std::string via_of(std::int64_t id) const;

 private:
  friend class Place;

  Json identity();
  /// Does `work` on the link, and keeps the server's status in step. Unless it `insists`, a server that has
  /// just failed is not waited for again.
  Json reach(std::int64_t id, bool insists, const std::function<Json(host::Ssh&)>& work);

  store::Database& database_;
  Preferences& preferences_;
  const Settings& settings_;
  const std::filesystem::path& folder_;
  host::Host own_host_;
  std::once_flag located_;
  bool is_on_first_ = true;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<host::Ssh>> links_;  ///< By user and address.
};

/// The actions of the machine behind a link.
host::Host host_behind(host::Ssh& link);

bool is_unreachable(const Error& error);

}  // namespace platen::hosting
