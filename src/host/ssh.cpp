#include "host/ssh.h"

#include <boost/algorithm/hex.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/files.h"
#include "base/secrets.h"
#include "host/checks.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

using namespace std::chrono_literals;

constexpr int ssh_failed = 255;

std::string cause_in(const std::string& said) {
  if (contains(said, "Host key verification failed")) {
    return "its host key is not the pinned one. If you have replaced the machine, pass retrustHostKey";
  }
  if (contains(said, "Permission denied")) {
    return "it refuses Platen's key. Put that of GET /api/servers/ssh-public-key in the user's "
           "authorized_keys";
  }
  const Strings lines = split(valid_utf8(said), "\n");
  return lines.empty() ? "the connection was lost" : trim(shorten(lines.back(), 200), ".");
}

}  // namespace

Ssh::Ssh(std::filesystem::path folder, SshTarget target)
    : folder_(std::move(folder)),
      target_(std::move(target)),
      name_(hash_of(fmt::format("{} {} {} {} {}", target_.host, target_.port, target_.user, target_.host_key,
                                target_.web_port))
                .substr(0, 16)) {
  make_private_folder(folder_);
  opened_folder_ = Descriptor(folder_, O_PATH);
}

Command Ssh::command(const Strings& options, const Strings& words) const {
  // Paths are relative, as that of a socket ends at 107 bytes.
  Command ssh{{"env", "--chdir", folder_, "ssh", "-F", "none", "-T", "-S", "./" + name_, "-i", "identity",
               "-p", std::to_string(target_.port), "-l", target_.user}};
  for (const char* option :
       {"BatchMode=yes", "IdentitiesOnly=yes", "StrictHostKeyChecking=yes", "HostKeyAlias=server",
        "GlobalKnownHostsFile=none", "UpdateHostKeys=no", "ConnectTimeout=10", "ServerAliveInterval=4",
        "ServerAliveCountMax=3", "LogLevel=ERROR"}) {
    ssh.words.push_back(std::string("-o") + option);
  }
  ssh.words.push_back("-oUserKnownHostsFile=" + name_ + ".key");
  ssh.words.insert(ssh.words.end(), options.begin(), options.end());
  ssh.words.insert(ssh.words.end(), {"--", target_.host});
  if (!words.empty() && target_.user != "root") ssh.words.emplace_back("sudo -n");
  std::ranges::transform(words, std::back_inserter(ssh.words), shell_quoted);
  return ssh;
}

bool Ssh::is_connected() const {
  return accepts(folder_ / name_);
}

void Ssh::connect() {
  if (is_connected()) return;
  // Those who have waited for one attempt do not each make another.
  if (last_failure_ && std::chrono::steady_clock::now() < last_failure_->first + 500ms) {
    throw LinkFailure(last_failure_->second, true);
  }
  require_program("ssh", "openssh-client");
  spare_.reset();
  const Descriptor lock = lock_file(folder_ / (name_ + ".lock"), LOCK_EX);
  if (is_connected()) return;
  write_file(folder_ / "identity", target_.identity, 0600);
  write_file(folder_ / (name_ + ".key"), "server " + target_.host_key + "\n");
  for (const char* ending : {"", ".web"}) std::filesystem::remove(folder_ / (name_ + ending));
  const std::string forward = fmt::format("./{}.web:127.0.0.1:{}", name_, target_.web_port);
  std::string said;
  if (run_command(command({"-M", "-N", "-f", "-oControlPersist=60", "-L", forward}, {}),
                  {.errors = append_to(said, 4000)}) != 0) {
    last_failure_ = {std::chrono::steady_clock::now(), cause_in(said)};
    throw LinkFailure(last_failure_->second, true);
  }
}

int Ssh::finish(Started& session, Streams streams) const {
  std::string said;
  streams.errors = [&said, further = streams.errors](std::string_view piece) {
    said = piece;
    if (further) further(piece);
  };
  const int code = session.finish(streams);
  if (code != ssh_failed) return code;
  const bool is_down = within(1s, [&] { return !is_connected(); });
  throw LinkFailure(cause_in(said), is_down);
}

int Ssh::run(const Strings& words, const Streams& streams) {
  {
    const std::scoped_lock lock(mutex_);
    connect();
  }
  Started session(command({}, words));
  return finish(session, streams);
}

int Ssh::run_host(const Streams& streams) {
  std::unique_lock lock(mutex_);
  connect();
  const auto start = [&] { return std::make_unique<Started>(command({}, target_.host_command)); };
  const auto session = spare_ && spare_->is_silent() ? std::move(spare_) : start();
  spare_ = start();
  lock.unlock();
  return finish(*session, streams);
}

std::string Ssh::web_socket() {
  const std::scoped_lock lock(mutex_);
  connect();
  return fmt::format("/proc/self/fd/{}/{}.web", opened_folder_.number(), name_);
}

void Ssh::close() {
  const std::scoped_lock lock(mutex_);
  spare_.reset();
  // Sessions that are under way go on to their end.
  if (is_connected()) run_command(command({"-O", "stop"}, {}), {});
}

std::string scan_host_key(const std::string& host, std::int64_t port) {
  require_program("ssh-keyscan", "openssh-client");
  for (const char* type : {"ed25519", "ecdsa,rsa"}) {
    std::string found;
    std::string banner;
    run_command({{"ssh-keyscan", "-T", "10", "-t", type, "-p", std::to_string(port), "--", host}},
                {.output = append_to(found, 65536), .errors = append_to(banner, 4000)});
    if (const Strings words = split(found, " \n"); words.size() >= 3) return words[1] + " " + words[2];
    if (!contains(banner, "SSH-")) break;
  }
  throw LinkFailure(fmt::format("no SSH server answers at {}, port {}", host, port), true);
}

std::string fingerprint_of(const std::string& public_key) {
  const std::string bytes = from_base64(split(public_key, " ").at(1)).value_or("");
  return "SHA256:" + trim(to_base64(boost::algorithm::unhex(sha256_of(bytes))), "=");
}

Object make_identity(const std::filesystem::path& folder) {
  require_program("ssh-keygen", "openssh-client");
  make_private_folder(folder);
  const Path file = folder / random_uuid();
  const Path public_file = file.string() + ".pub";
  run_or_throw("make an SSH key",
               {{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "platen", "-f", file}});
  Object identity{{"privateKey", read_file(file, megabyte)},
                  {"publicKey", trim(read_file(public_file, megabyte))}};
  for (const Path& made : {file, public_file}) std::filesystem::remove(made);
  return identity;
}

}  // namespace platen::host
