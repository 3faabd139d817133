#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/cancelled.h"
#include "base/files.h"
#include "base/settings.h"
#include "http/message.h"
#include "http/url.h"

namespace platen::http {

inline constexpr int max_redirects = 5;

struct Outgoing {
  std::string method = "GET";
  Url url;
  /// Platen's own web server, to connect to in place of the address's own: a HOST:PORT, or a name for
  /// Tunnels. It is spoken to in plain HTTP, and told if the address is https, so a site is reached whatever
  /// its DNS and its certificate.
  std::string via;
  std::string visitor_password;  ///< Of a staging copy there.
  std::string unix_socket;       ///< The path of a socket to connect to.
  Headers headers;
  std::string_view body;
  std::size_t max_bytes = 64 * megabyte;        ///< Of the reply, after it is decompressed.
  bool public_only = false;                     ///< Connect only to an address on the public internet.
  bool clips = false;                           ///< A longer reply is cut at `max_bytes`, and is no failure.
  std::optional<std::chrono::seconds> timeout;  ///< In place of the setting.
  Cancelled cancelled;                          ///< Stops a GET. Anything else, once begun, is seen through.
};

/// A request that got no whole reply.
class Failure : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    no_name,
    no_connection,
    tls,
    timeout,
    broken,
    too_large,
    not_public,
    offline,
    cancelled
  };

  Failure(Kind what_kind, bool was_sent, const std::string& detail)
      : std::runtime_error(detail), kind(what_kind), sent(was_sent) {}

  Kind kind;
  bool sent;  ///< Whether the server may have received the request.
};

/// Blocking HTTP requests from any thread, over connections that are kept for the next request.
class Client {
 public:
  /// Gives the socket that leads to a request's `via`, or "" for one on this machine. It may throw Failure.
  using Tunnels = std::function<std::string(const std::string& via)>;

  explicit Client(const Settings& settings, Tunnels tunnels = {})
      : settings_(settings), tunnels_(std::move(tunnels)) {}

  /// Follows no redirect, and sends anything but a GET at most once. Throws Failure.
  Response send(const Outgoing& request);

  /// A GET that carries no credential and follows redirects. Outside the origin `trusted` it reaches only
  /// public addresses, and nothing at all while Platen is offline. Throws Failure.
  Response download(Outgoing request, const std::string& trusted = {}, int redirects = max_redirects);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;
  struct Idle {
    std::string origin;
    Handle handle;
    std::chrono::steady_clock::time_point since;
  };

  Handle take_handle(const std::string& origin);
  void return_handle(const std::string& origin, Handle handle);

  const Settings& settings_;
  Tunnels tunnels_;
  std::mutex mutex_;
  std::list<Idle> idle_;  ///< The last to be used comes first.
};

/// Where a 3xx reply leads.
std::optional<Url> redirect_target(const Url& asked, const Response& response);

}  // namespace platen::http
