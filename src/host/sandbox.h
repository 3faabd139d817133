#pragma once

#include "base/process.h"
#include "host/machine.h"

namespace platen::host {

/// A bubblewrap sandbox: the system's programs, its own processes, and only the folders that it is shown.
class Sandbox {
 public:
  /// As root, commands run as `user`. As anyone else, the sandbox alone keeps them apart.
  explicit Sandbox(uid_t user) : user_(user) {}

  /// One that may read and write any file that it is shown, whatever its owner and mode. It must never run
  /// a site's code.
  static Sandbox caretaker() { return Sandbox(0); }
  /// One for a service that starts as root and changes user by itself. It keeps only these capabilities.
  static Sandbox with_powers(Strings capabilities);

  /// What a site's own code gets: its files, its database, its mail and the network, within its limits. A
  /// staging copy gets neither of the last two.
  static Sandbox of_site(const Machine& machine, const SiteFolder& site);

  Sandbox& show(const Path& outside, const std::string& inside);
  Sandbox& share(const Path& outside, const std::string& inside);  ///< Writable.
  /// Read-only, and no symbolic link in it is followed.
  Sandbox& show_without_links(const Path& outside, const std::string& inside);
  Sandbox& share_without_links(const Path& outside, const std::string& inside);
  /// With the filter of system calls in this file.
  Sandbox& with_filter(const Path& file);
  Sandbox& with_network();
  Sandbox& with_low_ports();
  /// More of bubblewrap's own options.
  Sandbox& with(const Strings& options);

  /// `inner`, to be run in here.
  Command command(Command inner) const;

 private:
  uid_t user_;
  Strings before_;  ///< A command that bubblewrap is run through.
  Strings options_;
  std::string linkless_;
  std::string linkless_mode_ = "ro";
  Strings powers_;
  bool network_ = false;
  bool low_ports_ = false;
};

}  // namespace platen::host
