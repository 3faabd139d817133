#pragma once

#include "host/machine.h"

namespace platen::host {

/// A socket's path in a form that is short enough to connect to, while `folder` stays open.
struct SocketPath {
  explicit SocketPath(const Path& socket);

  Descriptor folder;
  std::string text;
};

/// Whether something listens on this socket.
bool accepts(const Path& path);
/// The same for a port of 127.0.0.1.
bool accepts_at(std::int64_t port);

/// Throws a 409 Error, that Platen cannot `purpose`, unless it can listen at HOST:PORT. `remedy` names the
/// settings.
void require_free_port(const std::string& address, const std::string& purpose, const std::string& remedy);

}  // namespace platen::host
