// What this machine has for hosting.
#include "host/checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/pattern.h"
#include "host/actions.h"
#include "host/assets.h"
#include "host/firewall.h"
#include "host/limits.h"
#include "host/sandbox.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

/// Oldest first.
Strings php_versions() {
  static const Pattern program(R"(php-fpm(\d\.\d))");
  Strings versions;
  std::error_code missing;
  for (const char* folder : {"/usr/sbin", "/usr/local/sbin"}) {
    for (const auto& entry : fs::directory_iterator(folder, missing)) {
      const auto parts = program.groups(entry.path().filename().string());
      if (parts && is_installed("php" + parts->front())) versions = united(versions, *parts);
    }
  }
  std::ranges::sort(versions);
  return versions;
}

Strings missing_packages() {
  static const std::map<std::string, std::string> packages{{"bwrap", "bubblewrap"},
                                                           {"caddy", "caddy"},
                                                           {"mariadb-dump", "mariadb-client"},
                                                           {"mariadbd", "mariadb-server-core"},
                                                           {"msmtp", "msmtp"},
                                                           {"pkill", "procps"},
                                                           {"restic", "restic"},
                                                           {"runsvdir", "runit"},
                                                           {"socat", "socat"}};
  Strings missing;
  for (const auto& [program, package] : packages) {
    if (!is_installed(program)) missing.push_back(package);
  }
  if (php_versions().empty()) {
    // With the extensions: WordPress installs without them, and then cannot resize an image.
    for (const auto& package : split(assets().at("server-packages"), " \n")) {
      if (package.starts_with("php")) missing.push_back(package);
    }
  }
  return missing;
}

/// Gives {phpVersions, missingPackages}.
Json describe(const Machine& /*machine*/, const Object& /*arguments*/, const Streams& /*streams*/) {
  return Object{{"phpVersions", array_of(php_versions())}, {"missingPackages", array_of(missing_packages())}};
}

/// Throws unless a sandbox can be made. Gives {root, limits, stopped, wanted, mailPortOpen}: the cgroup
/// controllers that can be used, the shared services that should run and do not, the missing packages that
/// only some work needs, and whether running sites can reach port 25.
Json examine(const Machine& machine, const Object& /*arguments*/, const Streams& /*streams*/) {
  require_programs();
  try {
    run_or_throw("make a sandbox",
                 Sandbox(web_user).show_without_links("/usr", "/sites").command({{"true"}}));
  } catch (const Error& error) {
    throw Error(409, "No sandbox can be made here: " + text_of(at(error.details(), "output")),
                "Hosting needs Linux 5.10 or later, and root or unprivileged user namespaces. In a "
                "container, allow them.");
  }
  Strings limits;
  for (const auto& usable : ControlGroups::of(machine).folders) limits.push_back(usable.first);
  Strings stopped;
  for (const char* name : {"mariadb", "caddy", "mail", "opendkim", "ftp"}) {
    if (const Service service(machine, name); service.exists() && !service.is_running()) {
      stopped.emplace_back(name);
    }
  }
  Strings wanted{"rclone", "rsync"};
  std::erase_if(wanted, is_installed);
  return Object{{"root", is_root()},
                {"limits", array_of(limits)},
                {"stopped", array_of(stopped)},
                {"wanted", array_of(wanted)},
                {"mailPortOpen", supervisor_lives(machine) && !close_mail_port(machine)}};
}

}  // namespace

void require_programs() {
  const Strings missing = missing_packages();
  if (missing.empty()) return;
  throw Error(409, "This machine lacks programs that hosting needs.",
              fmt::format("Install them: apt install {}", join(missing, " ")));
}

void require_program(const std::string& program, const std::string& package) {
  if (!is_installed(program)) {
    throw Error(409, fmt::format("This machine lacks {}.", program), "Install it: apt install " + package);
  }
}

void add_check_actions(Actions& actions) {
  actions["machine.describe"] = describe;
  actions["machine.examine"] = examine;
}

}  // namespace platen::host
