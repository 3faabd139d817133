// Caddy, which serves every site.
#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/socket.h>

#include "host/actions.h"
#include "host/sandbox.h"
#include "host/supervisor.h"
#include "host/web_config.h"
#include "http/client.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

/// Caddy would share a port with another Caddy, without a word.
void require_free(const std::string& address) {
  const auto colon = address.rfind(':');
  const auto port = parse_integer(address.substr(colon + 1)).value_or(0);
  sockaddr_in place{.sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port))};
  inet_pton(AF_INET, address.substr(0, colon).c_str(), &place.sin_addr);
  const Descriptor trial(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int yes = 1;
  setsockopt(trial.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (bind(trial.number(), reinterpret_cast<const sockaddr*>(&place), sizeof place) == 0) return;
  throw Error(409, system_failure(fmt::format("serve the sites on port {}", port)).what(),
              "Stop what is listening there, or set hosting.http_port. A port below 1024 needs root.");
}

void load(const Machine& machine, const Path& socket, const std::string& config) {
  const SocketPath socket_path(socket);
  http::Outgoing request{.method = "POST",
                         .url = http::Url::parse("http://localhost/load").value(),
                         .unix_socket = socket_path.text,
                         .body = config};
  request.headers.add("Content-Type", "application/json");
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

  const std::string listen = text_of(at(arguments, "listen"));
  if (redefined || !fs::exists(home / "listen") || read_file(home / "listen", megabyte) != listen) {
    service.stop();
    require_free(listen);
    write_file(home / "listen", listen);
  }
  const std::string config = dump(caddy_config(arguments));
  write_file(home / "etc/caddy.json", config);
  service.start(home / "run/admin.sock", streams.cancelled);
  load(machine, home / "run/admin.sock", config);  // Caddy passes over one that it has already.
  return nullptr;
}

}  // namespace

void add_web_actions(Actions& actions) {
  actions["web.configure"] = configure;
}

}  // namespace platen::host
