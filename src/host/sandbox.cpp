#include "host/sandbox.h"

#include <fmt/format.h>

namespace platen::host {
namespace {

void append(Strings& words, const Strings& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// The system's programs, and of its settings only what they need to run.
Strings system_files() {
  Strings options{"--ro-bind", "/usr",    "/usr", "--proc",  "/proc", "--dev",
                  "/dev",      "--perms", "1777", "--tmpfs", "/tmp"};
  // bubblewrap would make the folders above a mount so that only its own user can enter them.
  for (const char* folder : {"/etc", "/etc/ssl", "/opt", "/run", "/var", "/var/www"}) {
    append(options, {"--dir", folder});
  }
  for (const std::string link : {"bin", "sbin", "lib", "lib64"}) {
    append(options, {"--symlink", "usr/" + link, "/" + link});
  }
  for (const std::string name :
       {"alternatives", "fonts", "hosts", "ImageMagick-6", "ld.so.cache", "localtime", "mime.types",
        "nsswitch.conf", "php", "resolv.conf", "services", "ssl/certs", "ssl/openssl.cnf"}) {
    append(options, {"--ro-bind-try", "/etc/" + name, "/etc/" + name});
  }
  return options;
}

}  // namespace

Sandbox Sandbox::of_site(const Machine& machine, const SiteFolder& site) {
  if (!std::filesystem::is_directory(site.files())) {
    throw Error(409, fmt::format("The files of {} are not there.", site.slug),
                "If a job is running on it, wait for that. Otherwise restore a backup.");
  }
  Sandbox sandbox(site.user);
  sandbox.before_ = {site.folder / "limits"};  // Which also opens the filter as descriptor 9.
  if (!std::filesystem::exists(site.etc() / "staging")) {
    sandbox.with_network().show(machine.home_of("mail") / "run", "/run/mail");
  }
  return sandbox.share(site.files(), site_root)
      .with({"--bind-try", site.cache(), "/var/cache"})
      .share(site.tmp(), "/tmp")
      .show(site.etc(), "/etc/platen")
      .show(site.etc() / "passwd", "/etc/passwd")
      .show(site.etc() / "group", "/etc/group")
      .show(machine.tools(), "/opt/platen")
      .show(machine.home_of("mariadb") / "run", "/run/mysqld")
      .with({"--chdir", site_root, "--hostname", site.slug, "--seccomp", "9"})
      .with({"--setenv", "PATH", "/etc/platen/bin:/usr/local/bin:/usr/bin:/bin"})
      .with({"--setenv", "PHP_INI_SCAN_DIR", ":/etc/platen/php.d"})
      .with({"--setenv", "WP_CLI_DISABLE_AUTO_CHECK_UPDATE", "1", "--setenv", "PAGER", "cat"});
}

Sandbox Sandbox::with_powers(Strings capabilities) {
  Sandbox sandbox(0);
  sandbox.powers_ = std::move(capabilities);
  return sandbox;
}

Sandbox& Sandbox::show(const Path& outside, const std::string& inside) {
  return with({"--ro-bind", outside, inside});
}

Sandbox& Sandbox::share(const Path& outside, const std::string& inside) {
  return with({"--bind", outside, inside});
}

Sandbox& Sandbox::show_without_links(const Path& outside, const std::string& inside) {
  linkless_ = inside;
  return show(outside, inside);
}

Sandbox& Sandbox::share_without_links(const Path& outside, const std::string& inside) {
  linkless_ = inside;
  linkless_mode_ = "rw";
  return share(outside, inside);
}

Sandbox& Sandbox::with_filter(const Path& file) {
  before_ = {"sh", "-c", R"(exec "$@" 9<"$0")", file};
  return with({"--seccomp", "9"});
}

Sandbox& Sandbox::with_network() {
  network_ = true;
  return *this;
}

Sandbox& Sandbox::with_low_ports() {
  low_ports_ = true;
  return *this;
}

Sandbox& Sandbox::with(const Strings& options) {
  append(options_, options);
  return *this;
}

Command Sandbox::command(Command inner) const {
  Strings words = before_;
  append(words,
         {"bwrap", "--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
          "--unshare-cgroup-try", "--setenv", "HOME", "/tmp", "--setenv", "LANG", "C.UTF-8"});
  if (!contains(options_, "--chdir")) append(words, {"--chdir", "/"});
  if (!network_) words.emplace_back("--unshare-net");
  if (!is_root()) words.emplace_back("--unshare-user");
  if (!is_root() && !linkless_.empty()) {
    append(words, {"--uid", "0", "--gid", "0", "--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_SETPCAP"});
  }
  if (user_ == 0 && powers_.empty()) {
    append(words, {"--cap-drop", "ALL", "--cap-add", "CAP_DAC_OVERRIDE"});
    if (is_root()) append(words, {"--cap-add", "CAP_CHOWN", "--cap-add", "CAP_FOWNER"});
  }
  append(words, system_files());
  append(words, options_);
  append(words, {"--remount-ro", "/", "--"});

  if (!linkless_.empty()) {
    append(words,
           {"sh", "-c",
            "mount -o remount,bind," + linkless_mode_ + R"(,nosuid,nodev,nosymfollow "$0" && exec "$@")",
            linkless_});
  }
  if (!powers_.empty()) {
    append(words, {"setpriv", "--bounding-set=-all,+" + join(powers_, ",+"), "--inh-caps=-all",
                   "--ambient-caps=-all", "--"});
  } else if (user_ != 0 && is_root()) {
    const std::string kept = low_ports_ ? "-all,+net_bind_service" : "-all";
    append(words,
           {"setpriv", fmt::format("--reuid={}", user_), fmt::format("--regid={}", user_), "--clear-groups",
            "--bounding-set=" + kept, "--inh-caps=" + kept, "--ambient-caps=" + kept, "--"});
  } else if (!linkless_.empty()) {
    append(words, {"setpriv", "--bounding-set=-all", "--inh-caps=-all", "--ambient-caps=-all", "--"});
  }
  append(words, inner.words);
  inner.words = std::move(words);
  return inner;
}

}  // namespace platen::host
