#include "base/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <future>
#include <semaphore>
#include <thread>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/pattern.h"

namespace platen {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* system_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
constexpr int glance_ms = 50;  ///< How often Cancelled is asked.
constexpr std::chrono::seconds time_to_end{5};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("make a pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader;
  Descriptor writer;
};

std::vector<char*> pointers_to(Strings& texts) {
  std::vector<char*> pointers;
  for (auto& text : texts) {
    if (text.find('\0') != std::string::npos) throw Error(400, "A command cannot hold a null character.");
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Command& command, const std::array<int, 3>& standard) {
  Strings words{"/usr/bin/setpriv", "--pdeathsig", "KILL", "--"};
  words.insert(words.end(), command.words.begin(), command.words.end());
  Strings environment = command.environment;
  environment.push_back(fmt::format("PATH={}", system_path));
  const auto arguments = pointers_to(words);
  const auto variables = pointers_to(environment);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int number = 0; number < 3; ++number) {
    posix_spawn_file_actions_adddup2(&files, standard.at(number), number);
  }
  posix_spawn_file_actions_addclosefrom_np(&files, 3);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int failure =
      posix_spawn(&child, arguments[0], &files, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = failure;
  if (failure != 0) throw system_failure("start " + command.words.front());
  return child;
}

/// A running command. Destroying it ends the command, if that has not ended by itself.
class Child {
 public:
  explicit Child(const Command& command) {
    Pipe input;
    Pipe output;
    Pipe errors;
    id_ = spawn(command, {input.reader.number(), output.writer.number(), errors.writer.number()});
    input_ = std::move(input.writer);
    outputs_ = {std::move(output.reader), std::move(errors.reader)};
    fcntl(input_.number(), F_SETFL, O_NONBLOCK);
  }

  ~Child() {
    if (id_ == 0) return;
    kill(-id_, SIGTERM);
    input_ = Descriptor();
    // The pipes close once its own children have gone too, so none of them is still at work afterwards.
    const auto deadline = Clock::now() + time_to_end;
    try {
      while (is_talking() && Clock::now() < deadline) exchange({});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is killed next.
    }
    kill(-id_, SIGKILL);
    wait();
  }

  bool is_talking() const { return outputs_[0] || outputs_[1]; }

  bool is_silent() const {
    pollfd watched{.fd = outputs_[0].number(), .events = POLLIN};
    return poll(&watched, 1, 0) == 0;
  }

  int finish(const Streams& streams) {
    while (is_talking()) {
      if (streams.cancelled && streams.cancelled()) throw Interrupted();
      exchange(streams);
    }
    return wait();
  }

  /// Passes on what is ready in each direction, or waits a moment.
  void exchange(const Streams& streams) {
    if (input_ && sent_ == unsent_.size()) {
      unsent_ = streams.input ? streams.input() : "";
      sent_ = 0;
      if (unsent_.empty()) input_ = Descriptor();
    }
    std::array<pollfd, 3> watched{{{.fd = outputs_[0].number(), .events = POLLIN},
                                   {.fd = outputs_[1].number(), .events = POLLIN},
                                   {.fd = input_.number(), .events = POLLOUT}}};
    if (poll(watched.data(), watched.size(), glance_ms) <= 0) return;
    if (watched[0].revents != 0) receive(outputs_[0], streams.output);
    if (watched[1].revents != 0) receive(outputs_[1], streams.errors);
    if (watched[2].revents == 0) return;
    const auto size = write(input_.number(), unsent_.data() + sent_, unsent_.size() - sent_);
    if (size >= 0) sent_ += static_cast<std::size_t>(size);
    if (size < 0 && errno == EPIPE) input_ = Descriptor();
  }

  int wait() {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
    id_ = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

 private:
  static void receive(Descriptor& pipe, const Sink& sink) {
    const std::string piece = pipe.read_some();
    if (piece.empty()) pipe = Descriptor();
    if (!piece.empty() && sink) sink(piece);
  }

  pid_t id_ = 0;
  Descriptor input_;
  std::array<Descriptor, 2> outputs_;
  std::string unsent_;
  std::size_t sent_ = 0;
};

}  // namespace

int run_command(const Command& command, const Streams& streams) {
  return Child(command).finish(streams);
}

/// A child is killed when the thread that made it ends, so it gets a thread that lasts.
struct Started::Parts {
  std::binary_semaphore released{0};
  std::jthread parent;
  std::unique_ptr<Child> child;

  ~Parts() {
    child.reset();
    released.release();
  }
};

Started::Started(const Command& command) : parts_(std::make_unique<Parts>()) {
  std::packaged_task start([&] { return std::make_unique<Child>(command); });
  auto started = start.get_future();
  parts_->parent = std::jthread([&released = parts_->released, task = std::move(start)]() mutable {
    task();
    released.acquire();
  });
  parts_->child = started.get();
}

Started::~Started() = default;

bool Started::is_silent() const {
  return parts_->child->is_silent();
}

int Started::finish(const Streams& streams) {
  try {
    return parts_->child->finish(streams);
  } catch (...) {
    parts_->child.reset();
    throw;
  }
}

void run_or_throw(const std::string& attempt, const Command& command, Streams streams) {
  std::string said;
  streams.errors = [keep = append_to(said, 4000), pass_on = streams.errors](std::string_view piece) {
    keep(piece);
    if (pass_on) pass_on(piece);
  };
  const int code = run_command(command, streams);
  if (code == 0) return;
  const bool full = contains(lower(said), "no space left") || contains(said, "errno 28");
  throw(full ? Error(409, fmt::format("Cannot {}: the disk is full.", attempt),
                     "Free some space, and try again.")
             : Error(500, fmt::format("Cannot {} (exit code {}).", attempt, code)))
      .with("output", Json(valid_utf8(trim(said))));
}

std::string output_of(const std::string& attempt, const Command& command, Streams streams) {
  std::string output;
  streams.output = append_to(output, 64 * megabyte);
  run_or_throw(attempt, command, std::move(streams));
  return output;
}

std::filesystem::path find_program(const std::string& name) {
  for (const std::filesystem::path folder : split(system_path, ":")) {
    if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
  }
  return {};
}

std::filesystem::path own_program() {
  return fmt::format("/proc/{}/exe", getpid());
}

std::string shell_quoted(const std::string& word) {
  static const Pattern plain(R"([\w@%+=:,./-]+)");
  return plain.matches(word) ? word : "'" + replace_all(word, "'", R"('\'')") + "'";
}

}  // namespace platen
