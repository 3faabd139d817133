#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/cancelled.h"
#include "base/settings.h"
#include "http/message.h"

namespace platen::http {

struct Request {
  std::string method;
  std::string path;
  std::string query;
  Headers headers;
  std::string peer;  ///< The client's IP address.
  /// The body is read only when asked for, so that a stranger cannot make the server hold one.
  std::function<std::string()> read_body;
  Cancelled hung_up;
};

using Handler = std::function<Response(const Request&)>;

/// An HTTP/1.1 server with a thread for each connection, so handlers may block.
class Server {
 public:
  /// Listens on HOST:PORT at once, within the `limits` settings. Port 0 takes a free one.
  Server(const std::string& address, const Settings& settings, Handler handler);
  /// Stops listening, and waits for the handlers that are running.
  ~Server();

  /// Such as "http://127.0.0.1:7780".
  std::string url() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace platen::http
