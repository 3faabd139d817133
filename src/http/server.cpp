#include "http/server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <fmt/format.h>
#include <fmt/ostream.h>
#include <poll.h>
#include <sys/resource.h>

#include <condition_variable>
#include <map>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"

namespace platen::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::uint32_t max_header_bytes = 16 * 1024;

/// A socket whose reads and writes share one deadline, so that a trickle of bytes cannot keep it open.
class TimedStream {
 public:
  explicit TimedStream(tcp::socket& socket) : socket_(socket) {
    socket_.non_blocking(true);
    socket_.set_option(tcp::no_delay(true));
  }

  void allow(Clock::duration time) { deadline_ = Clock::now() + time; }

  bool hung_up() const {
    pollfd watch{.fd = socket_.native_handle(), .events = POLLRDHUP};
    return poll(&watch, 1, 0) > 0;
  }

  template <class Buffers>
  std::size_t read_some(const Buffers& buffers, error_code& error) {
    return when_ready(POLLIN, error, [&] { return socket_.read_some(buffers, error); });
  }

  template <class Buffers>
  std::size_t write_some(const Buffers& buffers, error_code& error) {
    return when_ready(POLLOUT, error, [&] { return socket_.write_some(buffers, error); });
  }

  // Beast's stream concepts ask for these, and never call them.
  template <class Buffers>
  std::size_t read_some(const Buffers& buffers);
  template <class Buffers>
  std::size_t write_some(const Buffers& buffers);

 private:
  template <class Attempt>
  std::size_t when_ready(short events, error_code& error, Attempt attempt) {
    for (auto left = deadline_ - Clock::now(); left > 0s; left = deadline_ - Clock::now()) {
      const std::size_t size = attempt();
      if (error != asio::error::would_block) return size;
      pollfd watch{.fd = socket_.native_handle(), .events = events};
      poll(&watch, 1, static_cast<int>(std::min<Clock::duration>(left, 1h) / 1ms) + 1);
    }
    error = asio::error::timed_out;
    return 0;
  }

  tcp::socket& socket_;
  Clock::time_point deadline_;
};

Response refusal(int status, std::string_view code, std::string_view message) {
  return json_response(status, Object{{"error", Object{{"code", code}, {"message", message}}}});
}

Response refusal(const BadBody& fault) {
  const int status = fault.status();
  return refusal(status,
                 status == 400   ? "bad_request"
                 : status == 408 ? "too_slow"
                                 : "too_large",
                 fault.sentences());
}

beast::response_header<> head_of(const Response& response) {
  beast::response_header<> head;
  head.result(static_cast<unsigned>(response.status));
  for (const auto& [name, value] : response.headers.fields) head.insert(name, value);
  head.set("Cache-Control", "no-store");
  head.set("X-Content-Type-Options", "nosniff");
  return head;
}

/// One client's requests, one after another.
class Conversation {
 public:
  Conversation(tcp::socket& socket, const Settings& settings, std::stop_token stopping)
      : socket_(socket),
        stream_(socket),
        settings_(settings),
        patience_(settings.request_seconds),
        stopping_(std::move(stopping)) {}

  void serve(const Handler& handler) {
    while (serve_one(handler)) buffer_.shrink_to_fit();
    // Closing with unread input would reset the connection, and the client could lose the answer.
    error_code error;
    std::ignore = socket_.shutdown(tcp::socket::shutdown_send, error);
    stream_.allow(2s);
    while (!error) stream_.read_some(buffer_.prepare(max_header_bytes), error);
  }

  bool send(Response response, bool keep_alive, bool head = false) {
    beast::response<beast::string_body> message(head_of(response));
    message.body() = std::move(response.body);
    message.keep_alive(keep_alive);
    message.prepare_payload();
    if (head) message.body().clear();
    stream_.allow(patience_);
    error_code error;
    beast::write(stream_, message, error);
    return !error && keep_alive;
  }

 private:
  using Parser = beast::request_parser<beast::string_body>;

  bool serve_one(const Handler& handler) {
    Parser parser;
    parser.header_limit(max_header_bytes);
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());  // Until a handler says what it takes.
    stream_.allow(patience_);
    streaming_ = false;
    Response failure;
    try {
      beast::read_header(stream_, buffer_, parser);
      const Request request = describe(parser);
      Response response = handler(request);
      const bool keep_alive = parser.is_done() && parser.keep_alive();
      if (streaming_) return response.status < 400 && write("0\r\n\r\n") && keep_alive;
      return send(std::move(response), keep_alive, request.method == "HEAD");
    } catch (const BadBody& fault) {
      failure = refusal(fault);
    } catch (const boost::system::system_error& fault) {
      if (!parser.got_some()) return false;
      failure = refusal(explain(fault.code(), 0));
    } catch (const std::exception& fault) {
      log_error(fmt::format("A request failed: {}", fault.what()));
      failure = refusal(500, "internal_error", "Platen failed. Its log has the cause.");
    }
    return !streaming_ && send(std::move(failure), false);
  }

  bool write(std::string_view bytes) {
    stream_.allow(patience_);
    error_code error;
    asio::write(stream_, asio::buffer(bytes), error);
    return !error;
  }

  Sink begin_stream(const Response& response) {
    streaming_ = true;
    auto head = head_of(response);
    head.set("Transfer-Encoding", "chunked");
    write(fmt::format("{}", fmt::streamed(head)));
    return [this](std::string_view piece) {
      if (!piece.empty() && !write(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece))) {
        throw Error(408, "The client stopped taking the answer.");
      }
    };
  }

  Request describe(Parser& parser) {
    const std::string_view target = parser.get().target();
    const auto mark = target.find('?');
    Request request{.method = parser.get().method_string(),
                    .path = std::string(target.substr(0, mark)),
                    .query = std::string(mark == std::string_view::npos ? "" : target.substr(mark + 1)),
                    .peer = socket_.remote_endpoint().address().to_string(),
                    .read_body = [&](std::size_t max_bytes) { return read_body(parser, max_bytes); },
                    .begin_stream = [&](const Response& head) { return begin_stream(head); },
                    .hung_up = [&] { return stream_.hung_up() && !stopping_.stop_requested(); }};
    for (const auto& field : parser.get()) request.headers.add(field.name_string(), field.value());
    return request;
  }

  std::string read_body(Parser& parser, std::size_t max_bytes) {
    if (parser.content_length().value_or(0) > max_bytes) throw explain(beast::error::body_limit, max_bytes);
    parser.body_limit(max_bytes);
    stream_.allow(patience_);
    if (boost::beast::iequals(parser.get()["Expect"], "100-continue")) write("HTTP/1.1 100 Continue\r\n\r\n");
    error_code error;
    if (!parser.is_done()) beast::read(stream_, buffer_, parser, error);
    if (error) throw explain(error, max_bytes);
    return std::move(parser.get().body());
  }

  BadBody explain(const error_code& error, std::size_t max_bytes) const {
    if (error == beast::error::body_limit) {
      const auto megabytes = static_cast<std::int64_t>(max_bytes / megabyte);
      return {413, fmt::format("The request is over {} MB.", megabytes),
              megabytes == settings_.request_megabytes ? "Send less, or raise limits.request_megabytes."
                                                       : "Send less."};
    }
    if (error == beast::error::header_limit) return {431, "The headers are over 16 KB."};
    if (error == asio::error::timed_out) {
      return {408, fmt::format("The request did not arrive within {} s.", patience_.count())};
    }
    return {400, fmt::format("This is not a valid HTTP request: {}.", error.message())};
  }

  tcp::socket& socket_;
  TimedStream stream_;
  boost::beast::flat_buffer buffer_;
  const Settings& settings_;
  std::chrono::seconds patience_;
  bool streaming_ = false;    ///< Whether the head of this request's answer has been sent.
  std::stop_token stopping_;  ///< A server that stops ends all input, which looks like hanging up.
};

/// The usual soft limit of 1,024 descriptors is below the limit on connections.
void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

tcp::acceptor listen_on(asio::io_context& context, const std::string& address) {
  const auto colon = address.rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : parse_integer(address.substr(colon + 1));
  if (!port || *port < 0 || *port > 65535 || colon == 0) {
    throw Error(400, fmt::format("\"{}\" is not HOST:PORT.", address), "Give one such as 127.0.0.1:7780.");
  }
  try {
    const auto found =
        tcp::resolver(context).resolve(trim(address.substr(0, colon), "[]"), std::to_string(*port));
    return {context, found.begin()->endpoint()};
  } catch (const boost::system::system_error& failure) {
    throw Error(500, fmt::format("Cannot listen on {}: {}.", address, failure.code().message()),
                "Stop what is listening there, or choose another address with --listen.");
  }
}

}  // namespace

class Server::Listener {
 public:
  Listener(const std::string& address, const Settings& settings, Handler handler)
      : settings_(settings),
        handler_(std::move(handler)),
        acceptor_(listen_on(context_, address)),
        endpoint_(acceptor_.local_endpoint()),
        thread_([this](const std::stop_token& stop) { accept_all(stop); }) {}

  ~Listener() {
    thread_.request_stop();
    shutdown(acceptor_.native_handle(), SHUT_RDWR);
    thread_.join();
    std::unique_lock lock(mutex_);
    for (const auto& connection : open_) shutdown(connection.first, SHUT_RD);
    all_closed_.wait(lock, [&] { return open_.empty(); });
  }

  std::string url() const { return fmt::format("http://{}", fmt::streamed(endpoint_)); }

 private:
  void accept_all(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      try {
        admit(acceptor_.accept(), stop);
      } catch (const std::exception& failure) {
        if (stop.stop_requested()) return;
        log_warning(fmt::format("Cannot take a connection: {}", failure.what()));
        std::this_thread::sleep_for(50ms);
      }
    }
  }

  void admit(tcp::socket socket, const std::stop_token& stop) {
    const std::scoped_lock lock(mutex_);
    if (std::ssize(open_) >= settings_.connections) {
      Response busy =
          refusal(503, "too_many_connections",
                  "Platen has too many open connections. Try again, or raise limits.connections.");
      busy.headers.add("Retry-After", "1");
      Conversation(socket, settings_, stop).send(std::move(busy), false);
      return;
    }
    const int descriptor = socket.native_handle();
    open_.emplace(descriptor, std::jthread([this, stop, own = std::move(socket)]() mutable {
                    converse(std::move(own), stop);
                  }));
  }

  void converse(tcp::socket socket, const std::stop_token& stop) {
    try {
      Conversation(socket, settings_, stop).serve(handler_);
    } catch (const std::exception& failure) {
      log_warning(fmt::format("A connection failed: {}", failure.what()));
    }
    std::jthread earlier;  // Joined once the lock is released.
    const std::scoped_lock lock(mutex_);
    earlier = std::exchange(last_ended_, std::move(open_.extract(socket.native_handle()).mapped()));
    all_closed_.notify_all();
  }

  const Settings& settings_;
  Handler handler_;
  asio::io_context context_;
  tcp::acceptor acceptor_;
  tcp::endpoint endpoint_;
  std::mutex mutex_;
  std::condition_variable all_closed_;
  std::map<int, std::jthread> open_;  ///< By socket.
  std::jthread last_ended_;           ///< Each thread that ends joins the one before it.
  std::jthread thread_;
};

Server::Server(const std::string& address, const Settings& settings, Handler handler) {
  allow_many_descriptors();
  listener_ = std::make_unique<Listener>(address, settings, std::move(handler));
}

Server::~Server() = default;

std::string Server::url() const {
  return listener_->url();
}

}  // namespace platen::http
