// SFTP and FTPS. ProFTPD runs each session as its site's user, with the login's folder as its root.

#include <fmt/format.h>
#include <sys/file.h>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/secrets.h"
#include "host/actions.h"
#include "host/assets.h"
#include "host/checks.h"
#include "host/files/paths.h"
#include "host/sandbox.h"
#include "host/ssh.h"
#include "host/supervisor.h"
#include "host/system_calls.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

/// Why this machine cannot serve logins, or "".
std::string obstacle() {
  if (!is_root()) return "SFTP and FTPS need root, and Platen runs without it. Run Platen as root.";
  if (!is_installed("proftpd") || !fs::exists("/usr/lib/proftpd/mod_sftp.so") || !is_installed("openssl") ||
      !is_installed("ssh-keygen")) {
    return "SFTP and FTPS need more programs: apt install proftpd-core proftpd-mod-crypto openssl "
           "openssh-client";
  }
  return "";
}

void make_keys(const Path& keys) {
  make_private_folder(keys);
  // This ProFTPD reads no other format, and offers older clients nothing without RSA.
  for (const std::string type : {"ecdsa", "rsa"}) {
    if (fs::exists(keys / (type + ".pub"))) continue;
    fs::remove(keys / type);
    run_or_throw("make a host key",
                 {{"ssh-keygen", "-q", "-t", type, "-m", "PEM", "-N", "", "-f", keys / type}});
  }
  if (fs::exists(keys / "own.pem")) return;
  write_file(keys / "own.pem",
             output_of("make a certificate", {{"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes",
                                               "-days", "3650", "-subj", "/CN=Platen", "-keyout", "-"}}),
             0600);
}

/// A line of a passwd file. In place of a full name it has the second at which it expires.
std::string line_of(const SiteFolder& site, const Json& login) {
  const auto expiry = integer_of(at(login, "expiresAt"));
  const std::string folder = text_of(at(login, "folder"));
  return fmt::format("{0}:{1}:{2}:{2}:{3}:/sites/{4}/html{5}:/bin/false\n", text_of(at(login, "username")),
                     text_of(at(login, "hash")), site.user, expiry ? std::to_string(*expiry / 1000) : "",
                     site.slug, folder.empty() ? "" : "/" + folder);
}

void end_sessions(const Machine& machine, const std::string& user) {
  const auto first =
      at(try_parse_json(small_text(machine.services() / "ftp/sandbox.json")).value_or(nullptr), "child-pid");
  if (!Service(machine, "ftp").is_running() || first.is_null()) return;
  const Strings sessions{"--ns", text_of(first), "--nslist", "pid", "--euid", user};
  run_command({united({"pkill", "-KILL"}, sessions)}, {});
  within(std::chrono::seconds(5), [&] { return run_command({united({"pgrep"}, sessions)}, {}) != 0; });
}

/// Takes {sites: [{slug, id, logins}]}. The sessions of a site whose logins differ from before are ended.
void set_logins(const Machine& machine, const Object& arguments) {
  const Path run = machine.home_of("ftp") / "run";
  const Descriptor lock = lock_file(run / "lock", LOCK_EX);
  std::string passwd;
  Object by_user;
  for (const Json& wanted : items_of(at(arguments, "sites"))) {
    const SiteFolder site(machine, wanted.as_object());
    std::string lines;
    for (const Json& login : items_of(at(wanted, "logins"))) lines += line_of(site, login);
    by_user[std::to_string(site.user)] = hash_of(lines);
    passwd += lines;
  }
  write_file(run / "passwd", passwd, 0600);
  const Json before =
      fs::exists(run / "sites.json") ? parse_json(read_file(run / "sites.json", 64 * megabyte)) : Json();
  for (const auto& [user, stamp] : members_of(before)) {
    if (at(by_user, user) != stamp) end_sessions(machine, user);
  }
  write_file(run / "sites.json", dump(by_user));
}

/// Takes that, with {address, publicIp, sftpPort, ftpsPort, passivePort, certificate, starts}. With {wanted}
/// false it stops.
Json configure(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Path home = machine.home_of("ftp");
  const Service service(machine, "ftp");
  if (!is_true(at(arguments, "wanted"))) {
    service.remove();
    remove_tree(home / "run");
    return nullptr;
  }
  if (const std::string cause = obstacle(); !cause.empty()) throw Error(409, cause);
  make_keys(home / "etc/keys");
  make_private_folder(home / "run");
  set_logins(machine, arguments);

  const std::string address = text_of(at(arguments, "address"));
  const std::string public_ip = text_of(at(arguments, "publicIp"));
  const auto passive = integer_of(at(arguments, "passivePort")).value();
  const std::string certificate = text_of(at(arguments, "certificate"));
  const std::string config = fmt::format(
      fmt::runtime(assets().at("proftpd.conf.in")), fmt::arg("address", address),
      fmt::arg("sftp_port", text_of(at(arguments, "sftpPort"))),
      fmt::arg("ftps_port", text_of(at(arguments, "ftpsPort"))), fmt::arg("first_passive", passive),
      fmt::arg("last_passive", passive + 99),
      fmt::arg("masquerade",
               public_ip.empty() || contains(public_ip, ":") ? "" : "MasqueradeAddress " + public_ip));
  bool changed = write_file(home / "etc/proftpd.conf", config);
  changed |= write_file(home / "etc/keys/tls.pem",
                        certificate.empty() ? small_text(home / "etc/keys/own.pem") : certificate, 0600);
  changed |= write_file(home / "etc/serve-ftp", assets().at("serve-ftp"), 0755);
  write_file(home / "etc/passwd",
             fmt::format("root:x:0:0::/:/bin/false\nftp:x:{0}:{0}::/:/bin/false\n", ftp_user));
  write_file(home / "etc/group", fmt::format("root:x:0:\nftp:x:{}:\n", ftp_user));
  write_file(home / "system-calls", linkless_filter());
  // A site could put a link in place of a login's folder, and ProFTPD would resolve that by itself.
  changed |= service.define(
      Sandbox::with_powers({"setuid", "setgid", "sys_chroot", "kill", "dac_read_search", "net_bind_service"})
          .with_network()
          .with_filter(home / "system-calls")
          .share_without_links(machine.sites(), "/sites")
          .show(home / "etc", "/etc/platen")
          .show(home / "etc/passwd", "/etc/passwd")
          .show(home / "etc/group", "/etc/group")
          .share(home / "run", "/run/ftp")
          .command({{"/etc/platen/serve-ftp"}}),
      "TERM");
  if (changed && service.is_running()) service.stop();
  if (service.is_running() || !is_true(at(arguments, "starts"))) return nullptr;
  for (const char* port : {"sftpPort", "ftpsPort"}) {
    require_free_port(address + ":" + text_of(at(arguments, port)), "serve SFTP and FTPS",
                      "set hosting.sftp_port and hosting.ftps_port");
  }
  const auto listens = [&] { return accepts_at(integer_of(at(arguments, "sftpPort")).value()); };
  service.start(listens, streams.cancelled);
  return nullptr;
}

/// Gives {obstacle, running, hostKeys}.
Json describe(const Machine& machine, const Object& /*arguments*/, const Streams& /*streams*/) {
  Array fingerprints;
  for (const char* name : {"ecdsa.pub", "rsa.pub"}) {
    const std::string key = small_text(machine.home_of("ftp") / "etc/keys" / name);
    if (!key.empty()) fingerprints.emplace_back(fingerprint_of(key));
  }
  return Object{{"obstacle", or_null(obstacle())},
                {"running", Service(machine, "ftp").is_running()},
                {"hostKeys", fingerprints}};
}

/// Gives {folder} as a login has it, if that is a folder of the site with no link on the way.
Json check_folder(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const std::string folder = files::checked_path(text_of(at(arguments, "folder")));
  Path walked = SiteFolder(machine, arguments).files();
  for (const Path& part : Path(folder)) {
    walked /= part;
    if (!fs::is_directory(fs::symlink_status(walked))) {
      throw Error(400, fmt::format("{} is not a folder of the site, or is reached through a link.", folder),
                  "Make it first, or name another.");
    }
  }
  return Json(folder);
}

}  // namespace

void add_ftp_actions(Actions& actions) {
  actions["ftp.configure"] = configure;
  actions["ftp.describe"] = describe;
  actions["ftp.check_folder"] = check_folder;
}

}  // namespace platen::host
