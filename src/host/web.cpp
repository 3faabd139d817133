// Caddy, which serves every site.
#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/socket.h>

#include "host/actions.h"
#include "host/logs.h"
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
              "Stop what is listening there, or set hosting.http_port and hosting.https_port. A port below "
              "1024 needs root.");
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
    if (!contains(held, address)) require_free(address);
  }
  write_file(home / "listen", join(listen, " "));

  if (const std::string root = text_of(at(arguments, "acme", "root")); !root.empty()) {
    write_file(home / "etc/acme-root.pem", read_file(machine.folder.parent_path() / root, megabyte));
  }
  const std::string config = dump(caddy_config(arguments));
  write_file(home / "etc/caddy.json", config, 0600, web_user);
  service.start(home / "run/admin.sock", streams.cancelled);
  // Caddy passes over a configuration that it has already, and waits ever longer to ask for a certificate
  // again.
  load(machine, home / "run/admin.sock", config, is_true(at(arguments, "asksAgain")));
  return nullptr;
}

/// Waits up to {seconds} for a certificate for each of {domains}. Gives {missing, output}: those that have
/// none, and what Caddy says of them.
Json await_certificates(const Machine& machine, const Object& arguments, const Streams& streams) {
  Strings missing = texts_of(at(arguments, "domains"));
  within(std::chrono::seconds(integer_of(at(arguments, "seconds")).value()), [&] {
    if (streams.cancelled()) throw Interrupted();
    std::error_code none_yet;
    for (const auto& issuer :
         fs::directory_iterator(machine.home_of("caddy") / "data/caddy/certificates", none_yet)) {
      std::erase_if(missing, [&](const std::string& name) {
        return fs::exists(issuer.path() / name / (name + ".json"));
      });
    }
    return missing.empty();
  });
  const auto complaint = [&](const std::string& line) {
    const Json entry = try_parse_json(line).value_or(nullptr);
    // After a challenge has failed, its last word is only that it has no other.
    const std::string cause = text_of(at(entry, "problem", "detail")) + text_of(at(entry, "error"));
    return contains(missing, text_of(at(entry, "identifier"))) && !contains(cause, "no solvers available")
               ? cause
               : "";
  };
  const Strings said =
      last_lines({Service(machine, "caddy").log_folder() / "current"}, missing.size(), complaint);
  return Object{{"missing", array_of(missing)}, {"output", join(said, "\n")}};
}

}  // namespace

void add_web_actions(Actions& actions) {
  actions["web.configure"] = configure;
  actions["web.certificates"] = await_certificates;
}

}  // namespace platen::host
