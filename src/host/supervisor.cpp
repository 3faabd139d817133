#include "host/supervisor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "host/logs.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto time_to_start = 60s;
/// MariaDB may have much to write. PHP and Caddy end their requests after 5 s.
constexpr auto time_to_stop = 60s;

void signal_supervisor(const Machine& machine, int number) {
  if (!supervisor_lives(machine)) return;
  const auto id = parse_integer(trim(Descriptor(machine.folder / "supervisor.pid", O_RDONLY).read_some()));
  if (id > 1) kill(static_cast<pid_t>(*id), number);
}

std::string run_script(const Command& command) {
  std::string script = "#!/bin/sh\nexec 2>&1 3>sandbox.json\nexec";
  for (const auto& word : command.words) {
    script += " " + shell_quoted(word) + (word == "bwrap" ? " --info-fd 3" : "");
  }
  return script + "\n";
}

/// bubblewrap passes no signal on, so this goes to the child of the sandbox's first process.
std::string stop_script(const std::string& signal) {
  return fmt::format(
      "#!/bin/sh\nexec pkill -{} -P \"$(sed -n 's/.*\"child-pid\": *\\([0-9]*\\).*/\\1/p' sandbox.json)\"\n",
      signal);
}

}  // namespace

bool supervisor_lives(const Machine& machine) {
  return fs::exists(machine.folder) && !lock_file(machine.folder / "supervisor.lock", LOCK_SH | LOCK_NB);
}

void start_supervisor(const Machine& machine) {
  make_folder(machine.services());
  fs::remove(machine.folder / "supervisor.pid");
  // flock holds the lock for as long as runsvdir lives, and keeps it from the services.
  const char* script =
      R"(cd "$0" && exec setsid --fork flock --close --wait 5 supervisor.lock )"
      R"(sh -c 'echo $$ >supervisor.pid && exec runsvdir -P services' </dev/null >supervisor.log 2>&1)";
  run_or_throw("start runit", {{"sh", "-c", script, machine.folder}});
  // Until runsvdir has set its handlers, the signal that makes it look for services would end it.
  const auto ready = [&] {
    std::error_code missing;
    return fs::file_size(machine.folder / "supervisor.pid", missing) > 0 && !missing &&
           Service(machine, "mariadb").is_running();
  };
  if (!within(time_to_start, ready)) {
    throw Error(500, "runit did not start.", "`platen doctor` checks this machine.")
        .with("output", Json(join(last_lines({machine.folder / "supervisor.log"}, 10), "\n")));
  }
}

void stop_supervisor(const Machine& machine) {
  if (!fs::exists(machine.services())) return;
  signal_supervisor(machine, SIGTERM);
  within(time_to_stop, [&] { return !supervisor_lives(machine); });

  std::vector<Service> others;
  for (const auto& entry : fs::directory_iterator(machine.services())) {
    if (entry.path().filename() != "mariadb") others.emplace_back(machine, entry.path().filename());
  }
  for (const auto& group : {others, {Service(machine, "mariadb")}}) {
    for (const auto& service : group) service.control("x");
    for (const auto& service : group) service.await_end([&] { return !service.control(""); });
  }
}

bool Service::define(const Command& command, const std::string& stop_signal) const {
  // runit passes over a name that begins with a dot, so it never sees half a service.
  const bool is_new = !exists();
  const Path folder = is_new ? machine_.services() / ("." + name_) : folder_;
  make_folder(log_folder());
  write_file(folder / "log/run",
             fmt::format("#!/bin/sh\nexec svlogd -l 8192 -b 16384 {}\n", shell_quoted(log_folder())), 0755);
  write_file(folder / "control/t", stop_script(stop_signal), 0755);
  const bool changed = write_file(folder / "run", run_script(command), 0755);
  if (is_new) {
    write_file(folder / "down", "");
    fs::rename(folder, folder_);
    signal_supervisor(machine_, SIGALRM);
  }
  return changed;
}

bool Service::exists() const {
  return fs::exists(folder_);
}

bool Service::is_running() const {
  return control("") && small_text(folder_ / "supervise/stat").starts_with("run");
}

std::optional<std::int64_t> Service::process_id() const {
  return is_running() ? parse_integer(trim(small_text(folder_ / "supervise/pid"))) : std::nullopt;
}

void Service::start() const {
  fs::remove(folder_ / "down");
  control("u");
}

void Service::start(const Path& socket, const Cancelled& cancelled) const {
  start([&] { return accepts(socket); }, cancelled);
}

void Service::start(const std::function<bool()>& is_ready, const Cancelled& cancelled) const {
  const auto listens = [&] {
    if (cancelled && cancelled()) throw Interrupted();
    start();
    return is_ready();
  };
  if (within(time_to_start, listens)) return;
  throw Error(500, fmt::format("The service {} did not start.", name_),
              "`platen doctor` checks this machine.")
      .with("output", Json(join(last_lines({log_folder() / "current"}, 10), "\n")));
}

void Service::stop() const {
  if (!exists()) return;
  const Descriptor marker(folder_ / "down", O_WRONLY | O_CREAT);
  control("d");
  await_end([&] { return !is_running(); });
}

void Service::remove() const {
  const Service leaving(machine_, "." + name_);
  if (exists()) {
    stop();
    remove_tree(leaving.folder_);
    fs::rename(folder_, leaving.folder_);
  }
  leaving.control("x");
  leaving.await_end([&] { return !leaving.control(""); });
  remove_tree(leaving.folder_);
  remove_tree(log_folder());
}

bool Service::control(std::string_view command) const {
  const Descriptor pipe(open((folder_ / "supervise/control").c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  return pipe && write(pipe.number(), command.data(), command.size()) >= 0;
}

void Service::await_end(const std::function<bool()>& ended) const {
  if (within(name_ == "mariadb" ? time_to_stop : 10s, ended)) return;
  control("k");
  if (!within(time_to_stop, ended)) throw Error(500, fmt::format("The service {} does not stop.", name_));
}

bool within(std::chrono::seconds patience, const std::function<bool()>& happened) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!happened()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(10ms);
  }
  return true;
}

}  // namespace platen::host
