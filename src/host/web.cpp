// Caddy, which serves every site.
#include <fmt/format.h>
#include <sys/file.h>

#include <fstream>

#include "host/actions.h"
#include "host/assets.h"
#include "host/sandbox.h"
#include "host/supervisor.h"
#include "host/web_config.h"
#include "http/client.h"

namespace platen::host {
namespace {

/// With each configuration Caddy opens a new socket and closes the old one. This has the kernel hand the
/// connections that wait at the old one over, where it would reset them. It needs root and Linux 5.14.
void keep_waiting_connections() {
  std::ofstream("/proc/sys/net/ipv4/tcp_migrate_req") << 1;
}

void load(const Machine& machine, const Path& socket, const std::string& config, bool anew) {
  const SocketPath socket_path(socket);
  http::Outgoing request{.method = "POST",
                         .url = http::Url::parse("http://localhost/load").value(),
                         .unix_socket = socket_path.text,
                         .body = config};
  request.headers.add("Content-Type", "application/json");
  if (anew) request.headers.add("Cache-Control", "must-revalidate");
  const http::Response response = http::Client(machine.settings).send(request);
  if (response.status != 200) {
    throw Error(500, "Caddy refused its configuration.").with("output", Json(response.body));
  }
}

/// Takes what caddy_config() does, and returns once Caddy serves that.
Json configure(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Path home = machine.home_of("caddy");
  const Path logs = machine.logs() / "access";
  for (const Path& folder : {home / "run", home / "data", logs}) make_folder(folder, web_user);
  for (const Json& site : items_of(at(arguments, "sites"))) {
    make_folder(logs / text_of(at(site, "slug")), web_user);
  }

  write_file(machine.tools() / "htaccess.php", assets().at("htaccess.php"));

  const Service service(machine, "caddy");
  // A site can put a link to another's files, or socket, in its own folder.
  Sandbox sandbox(web_user);
  sandbox.with_network()
      .with_low_ports()
      .show_without_links(machine.sites(), "/sites")
      .show(home / "etc", "/etc/platen")
      .share(home / "run", "/run/caddy")
      .share(home / "data", "/data")
      .share(logs, "/logs")
      .with({"--setenv", "XDG_DATA_HOME", "/data", "--setenv", "XDG_CONFIG_HOME", "/data"});
  const char* start = "rm -f /run/caddy/admin.sock && exec caddy run --config /etc/platen/caddy.json";
  const bool redefined = service.define(sandbox.command({{"sh", "-c", start}}), "TERM");

  const Strings listen = texts_of(at(arguments, "listen"));
  Strings held = split(small_text(home / "listen"), " ");
  if (redefined || held.empty() || held.front() != listen.front()) {
    service.stop();
    held.clear();
  }
  for (const auto& address : listen) {
    // Caddy would share a port with another Caddy, without a word.
    if (!contains(held, address))
      require_free_port(address, "serve the sites", "set hosting.http_port and hosting.https_port");
  }
  write_file(home / "listen", join(listen, " "));

  if (const std::string root = text_of(at(arguments, "root")); !root.empty())
    write_file(home / "etc/acme-root.pem", root);
  // The certificates that a moved site took along, by which its new server is known.
  std::string trusted;
  for (const Json& site : items_of(at(arguments, "sites")))
    trusted += text_of(at(site, "forward", "certificates"));
  for (const Json& wildcard : items_of(at(arguments, "wildcards")))
    trusted += text_of(at(wildcard, "certificate"));
  // Caddy reads this file only when it loads a configuration.
  const bool trusts_anew = write_file(home / "etc/trusted.pem", trusted + text_of(at(arguments, "root")));
  const std::string config = dump(caddy_config(arguments));
  write_file(home / "etc/caddy.json", config, 0600, web_user);
  service.start(home / "run/admin.sock", streams.cancelled);
  keep_waiting_connections();
  // Caddy passes over a configuration that it has already, and waits ever longer to ask for a certificate
  // again.
  load(machine, home / "run/admin.sock", config, trusts_anew || is_true(at(arguments, "asksAgain")));
  return nullptr;
}

}  // namespace

void add_web_actions(Actions& actions) {
  actions["web.configure"] = configure;
}

}  // namespace platen::host
