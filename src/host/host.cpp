#include "host/host.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "base/descriptor.h"
#include "base/files.h"

namespace platen::host {
namespace {

/// A frame is its kind, its length as eight digits, and that many bytes.
enum class Kind : char {
  request = 'q',
  input = 'i',
  end = 'z',
  output = 'o',
  errors = 'e',
  result = 'r',
  failure = 'f'
};

constexpr std::size_t head_bytes = 9;
constexpr std::size_t max_frame_bytes = 64 * megabyte;

struct Frame {
  Kind kind;
  std::string bytes;
};

std::string frame(Kind kind, std::string_view bytes) {
  if (bytes.size() > max_frame_bytes) throw Error(413, "A message to or from the host is over 64 MB.");
  return fmt::format("{}{:08}{}", static_cast<char>(kind), bytes.size(), bytes);
}

/// Removes the first frame from `received`, if all of it is there.
std::optional<Frame> take_frame(std::string& received) {
  if (received.size() < head_bytes) return std::nullopt;
  const auto size = static_cast<std::size_t>(parse_integer(received.substr(1, head_bytes - 1)).value_or(-1));
  if (size > max_frame_bytes) throw Error(502, "The host's answer is not Platen's.");
  if (received.size() < head_bytes + size) return std::nullopt;
  Frame taken{static_cast<Kind>(received[0]), received.substr(head_bytes, size)};
  received.erase(0, head_bytes + size);
  return taken;
}

Object describe(const Error& error) {
  return {{"status", error.status()},
          {"message", error.what()},
          {"hint", error.hint()},
          {"details", error.details()}};
}

Error error_from(const Json& described) {
  return Error(static_cast<int>(integer_of(at(described, "status")).value_or(500)),
               text_of(at(described, "message")), text_of(at(described, "hint")))
      .with(members_of(at(described, "details")));
}

volatile std::sig_atomic_t terminated = 0;

/// This process's standard input and output, as frames.
class Peer {
 public:
  Frame receive() {
    for (;;) {
      if (auto next = take_frame(received_)) return std::move(*next);
      const std::string piece = input_.read_some();
      if (piece.empty()) throw Error(502, "The request to the host was cut short.");
      received_ += piece;
    }
  }

  void send(Kind kind, std::string_view bytes) const { output_.write_all(frame(kind, bytes)); }

  bool has_gone() const {
    pollfd watch{.fd = output_.number()};
    return terminated != 0 || poll(&watch, 1, 0) > 0;
  }

 private:
  Descriptor input_{dup(STDIN_FILENO)};
  Descriptor output_{dup(STDOUT_FILENO)};
  std::string received_;
};

}  // namespace

Json Host::call(const std::string& action, const Object& arguments, const Streams& streams) const {
  Kind last_sent{};
  const auto next_frame = [&]() -> std::string {
    if (last_sent == Kind::end) return "";
    if (last_sent == Kind{}) return frame(last_sent = Kind::request, dump(Array{action, arguments}));
    const std::string piece = streams.input ? streams.input() : "";
    return frame(last_sent = piece.empty() ? Kind::end : Kind::input, piece);
  };
  std::string received;
  std::optional<Frame> outcome;
  const auto receive = [&](std::string_view piece) {
    received += piece;
    while (auto next = take_frame(received)) {
      if (next->kind == Kind::output && streams.output) streams.output(next->bytes);
      if (next->kind == Kind::errors && streams.errors) streams.errors(next->bytes);
      if (next->kind == Kind::result || next->kind == Kind::failure) outcome = std::move(next);
    }
  };

  std::string said;
  const int code = way_({next_frame, receive, append_to(said, 4000), streams.cancelled});
  if (!outcome) {
    throw Error(502, fmt::format("The host ended with exit code {} before it had finished {}.", code, action),
                "`platen doctor` checks this machine.")
        .with("output", Json(valid_utf8(trim(said))));
  }
  if (outcome->kind == Kind::failure) throw error_from(parse_json(outcome->bytes));
  return parse_json(outcome->bytes);
}

void answer_request(const Answerer& answerer) {
  // Without SA_RESTART, so that it also ends a wait for a lock.
  struct sigaction on_term{};
  on_term.sa_handler = [](int) { terminated = 1; };
  sigaction(SIGTERM, &on_term, nullptr);

  Peer peer;
  bool ended = false;
  const Streams streams{.input =
                            [&] {
                              std::string piece = ended ? "" : peer.receive().bytes;
                              ended = piece.empty();
                              return piece;
                            },
                        .output = [&](std::string_view piece) { peer.send(Kind::output, piece); },
                        .errors = [&](std::string_view piece) { peer.send(Kind::errors, piece); },
                        .cancelled = [&] { return peer.has_gone(); }};
  try {
    const Json request = parse_json(peer.receive().bytes);
    peer.send(Kind::result, dump(answerer(text_of(request.at(0)), members_of(request.at(1)), streams)));
  } catch (const Error& error) {
    peer.send(Kind::failure, dump(describe(error)));
  } catch (const std::filesystem::filesystem_error& failure) {
    errno = failure.code().value();
    peer.send(Kind::failure, dump(describe(system_failure("use " + failure.path1().filename().string()))));
  } catch (const std::exception& fault) {
    peer.send(Kind::failure, dump(describe(Error(500, "The host failed.").with("output", fault.what()))));
  }
}

}  // namespace platen::host
