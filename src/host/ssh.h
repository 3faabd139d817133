#pragma once

// The way to another machine: one OpenSSH connection, which all threads and processes on a data folder share.

#include <mutex>

#include "base/descriptor.h"
#include "base/process.h"

namespace platen::host {

struct SshTarget {
  std::string host;
  std::int64_t port = 22;
  std::string user;
  std::string host_key;  ///< Such as "ssh-ed25519 AAAA…". No other is accepted.
  std::string identity;  ///< Platen's private key.
  std::int64_t web_port = 0;
  Strings host_command;  ///< What runs `platen host` there.

  bool operator==(const SshTarget&) const = default;
};

/// The connection could not be made, or broke. Its message is the cause alone.
class LinkFailure : public Error {
 public:
  LinkFailure(const std::string& cause, bool down) : Error(502, cause), is_down(down) {}
  bool is_down;  ///< Otherwise only one session has failed.
};

class Ssh {
 public:
  /// Its sockets and key files are in `folder`.
  Ssh(std::filesystem::path folder, SshTarget target);

  const SshTarget& target() const { return target_; }

  /// Runs a command as root there, and returns its exit code. Throws LinkFailure.
  int run(const Strings& words, const Streams& streams);
  /// The same for the target's `host_command`. The next is started ahead, which saves two round trips.
  int run_host(const Streams& streams);

  /// A socket here that leads to the machine's web server, which sees a visitor from its own loopback.
  std::string web_socket();

  /// Ends the connection for all who share it.
  void close();

 private:
  Command command(const Strings& options, const Strings& words) const;
  bool is_connected() const;
  void connect();
  int finish(Started& session, Streams streams) const;

  std::filesystem::path folder_;
  SshTarget target_;
  std::string name_;
  Descriptor opened_folder_;
  std::mutex mutex_;
  std::unique_ptr<Started> spare_;
  std::optional<std::pair<std::chrono::steady_clock::time_point, std::string>> last_failure_;
};

/// The strongest host key that answers there. Throws LinkFailure.
std::string scan_host_key(const std::string& host, std::int64_t port);
/// Such as "SHA256:…", as ssh-keygen shows it.
std::string fingerprint_of(const std::string& public_key);

/// Gives a new {privateKey, publicKey}, by way of `folder`.
Object make_identity(const std::filesystem::path& folder);

}  // namespace platen::host
