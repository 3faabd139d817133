#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/settings.h"
#include "base/stream.h"
#include "http/message.h"

namespace platen::http {

/// A body that is too large, too slow or malformed. The server answers one that a handler lets through.
class BadBody : public Error {
 public:
  using Error::Error;
};

struct Request {
  std::string method;
  std::string path;
  std::string query;
  Headers headers;
  std::string peer;  ///< The client's IP address.
  /// The body is read only when asked for, so that a stranger cannot make the server hold one. Throws
  /// BadBody.
  std::function<std::string(std::size_t max_bytes)> read_body;
  /// Sends the head of an answer of unknown length now, and gives the way to send its body. What the handler
  /// returns is then ignored, unless that is a failure, which breaks the connection.
  std::function<Sink(const Response& head)> begin_stream;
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
