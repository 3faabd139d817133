#include "host/sockets.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/descriptor.h"

namespace platen::host {
namespace {

sockaddr_in place_of(const std::string& host, std::int64_t port) {
  sockaddr_in place{.sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port))};
  inet_pton(AF_INET, host.c_str(), &place.sin_addr);
  return place;
}

}  // namespace

SocketPath::SocketPath(const Path& socket)
    : folder(socket.parent_path(), O_PATH),
      text(fmt::format("/proc/self/fd/{}/{}", folder.number(), socket.filename().string())) {}

bool accepts(const Path& path) {
  const SocketPath socket_path(path);
  sockaddr_un address{.sun_family = AF_UNIX};
  socket_path.text.copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor client(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return connect(client.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

bool accepts_at(std::int64_t port) {
  const sockaddr_in place = place_of("127.0.0.1", port);
  const Descriptor client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return connect(client.number(), reinterpret_cast<const sockaddr*>(&place), sizeof place) == 0;
}

void require_free_port(const std::string& address, const std::string& purpose, const std::string& remedy) {
  const auto colon = address.rfind(':');
  const auto port = parse_integer(address.substr(colon + 1)).value_or(0);
  const sockaddr_in place = place_of(address.substr(0, colon), port);
  const Descriptor trial(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int yes = 1;
  setsockopt(trial.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (bind(trial.number(), reinterpret_cast<const sockaddr*>(&place), sizeof place) == 0) return;
  throw Error(409, system_failure(fmt::format("{} on port {}", purpose, port)).what(),
              fmt::format("Stop what is listening there, or {}. A port below 1024 needs root.", remedy));
}

}  // namespace platen::host
