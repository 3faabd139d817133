#include "host/mail/relay.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <set>

#include "base/secrets.h"
#include "host/actions.h"
#include "host/assets.h"
#include "host/sandbox.h"
#include "host/supervisor.h"

namespace platen::host::mail {
namespace {

namespace fs = std::filesystem;

Command in_postfix(const Machine& machine, const Strings& words) {
  const Path home = machine.home_of("postfix");
  return Sandbox::with_powers({"setuid", "setgid", "kill", "chown", "fowner", "dac_override"})
      .with_network()
      .show(home / "etc", "/etc/postfix")
      .show(home / "etc/passwd", "/etc/passwd")
      .show(home / "etc/group", "/etc/group")
      .show(fs::exists(home / "etc/resolv.conf") ? home / "etc/resolv.conf" : "/etc/resolv.conf",
            "/etc/resolv.conf")
      .share(home / "queue", "/queue")
      .share(home / "data", "/data")
      .show(machine.home_of("opendkim") / "run", "/run/opendkim")
      .with({"--setenv", "TZ", "UTC"})
      .command({words});
}

void run_signer(const Machine& machine, const Array& keys, const Cancelled& cancelled) {
  const Path home = machine.home_of("opendkim");
  make_folder(home / "run", signer_user);
  std::string key_table;
  std::string domains;
  std::set<Path> files;
  make_folder(home / "etc/keys");
  for (const Json& key : keys) {
    const std::string domain = text_of(at(key, "domain"));
    const std::string name = hash_of(text_of(at(key, "key")));
    write_file(*files.insert(home / "etc/keys" / name).first, text_of(at(key, "key")), 0600, signer_user);
    key_table +=
        fmt::format("{0} {0}:{1}:/etc/platen/keys/{2}\n", domain, text_of(at(key, "selector")), name);
    domains += fmt::format("[\"{}\"] = true, ", domain);
  }
  for (const auto& entry : fs::directory_iterator(home / "etc/keys")) {
    if (!files.contains(entry.path())) fs::remove(entry.path());
  }
  bool changed = write_file(home / "etc/key-table", key_table);
  changed |= write_file(home / "etc/signing.lua",
                        "local has_key = {" + domains + "}\n" + assets().at("signing.lua"));
  changed |= write_file(home / "etc/opendkim.conf", assets().at("opendkim.conf"));
  const Service service(machine, "opendkim");
  // It keeps no state, and would take five seconds to end.
  changed |= service.define(Sandbox(signer_user)
                                .show(home / "etc", "/etc/platen")
                                .share(home / "run", "/run/opendkim")
                                .command({{"opendkim", "-f", "-x", "/etc/platen/opendkim.conf"}}),
                            "KILL");
  if (changed) service.stop();
  service.start(home / "run/milter.sock", cancelled);
}

void make_queue(const Path& home) {
  make_folder(home / "queue/pid/unix.door");
  for (const char* name :
       {"data", "queue/active", "queue/bounce", "queue/corrupt", "queue/defer", "queue/deferred",
        "queue/flush", "queue/hold", "queue/incoming", "queue/maildrop", "queue/private", "queue/public",
        "queue/public/door", "queue/saved", "queue/trace"}) {
    make_folder(home / name, postfix_user);
  }
}

void require_relay(const Machine& machine) {
  if (Service(machine, "postfix").is_running()) return;
  const std::string obstacle = relay_obstacle();
  throw Error(409, obstacle.empty() ? "This server runs no relay." : obstacle,
              "GET /api/mail/status says how it sends mail.");
}

/// Gives the waiting messages, as postqueue describes them.
Json list_queue(const Machine& machine, const Object& /*arguments*/, const Streams& streams) {
  if (!Service(machine, "postfix").is_running()) return Array();
  return array_from(split(output_of("read the mail queue", in_postfix(machine, {"postqueue", "-j"}),
                                    {.cancelled = streams.cancelled}),
                          "\n"),
                    [](const std::string& line) { return parse_json(valid_utf8(line)); });
}

Json flush_queue(const Machine& machine, const Object& /*arguments*/, const Streams& /*streams*/) {
  require_relay(machine);
  run_or_throw("flush the mail queue", in_postfix(machine, {"postqueue", "-f"}));
  return nullptr;
}

/// Discards the messages {ids}.
Json discard(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  require_relay(machine);
  run_or_throw("discard the mail", in_postfix(machine, {"postsuper", "-d", "-"}),
               {.input = source_of(join(texts_of(at(arguments, "ids")), "\n") + "\n")});
  return nullptr;
}

}  // namespace

std::string relay_obstacle() {
  if (!is_root())
    return "The mail relay needs root, and Platen runs without it. Run Platen as root, or use the smtp "
           "setting.";
  if (!is_installed("postqueue") || !is_installed("opendkim"))
    return "The mail relay needs more programs: apt install postfix opendkim";
  return "";
}

Path relay_door(const Machine& machine) {
  return machine.home_of("postfix") / "queue/public/door";
}

void run_relay(const Machine& machine, const Json& relay, const Cancelled& cancelled) {
  run_signer(machine, items_of(at(relay, "keys")), cancelled);
  const Path home = machine.home_of("postfix");
  make_queue(home);
  const std::string config = fmt::format(
      "{}myhostname = {}\ninet_protocols = {}\n{}", assets().at("postfix-main.cf"),
      text_of(at(relay, "hostname")), is_true(at(relay, "ipv6")) ? "all" : "ipv4",
      is_true(at(relay, "loopbackOnly")) ? "smtp_bind_address = 127.0.0.1\nsmtp_bind_address_enforce = yes\n"
                                         : "");
  bool changed = write_file(home / "etc/main.cf", config);
  changed |= write_file(home / "etc/master.cf", assets().at("postfix-master.cf"));
  write_file(
      home / "etc/passwd",
      fmt::format(
          "root:x:0:0::/:/bin/false\npostfix:x:{0}:{0}::/:/bin/false\nnobody:x:65534:65534::/:/bin/false\n",
          postfix_user));
  write_file(home / "etc/group",
             fmt::format("root:x:0:\npostfix:x:{}:\npostdrop:x:{}:\n", postfix_user, postdrop_group));
  const std::string resolver = text_of(at(relay, "resolver"));
  changed |= resolver.empty() ? fs::remove(home / "etc/resolv.conf")
                              : write_file(home / "etc/resolv.conf", "nameserver " + resolver + "\n");
  const Service service(machine, "postfix");
  changed |= service.define(in_postfix(machine, {"/usr/lib/postfix/sbin/master", "-s"}), "TERM");
  if (changed) service.stop();
  service.start(home / "queue/private/error", cancelled);
}

void stop_relay(const Machine& machine) {
  Service(machine, "postfix").stop();
  Service(machine, "opendkim").remove();
  remove_tree(machine.home_of("opendkim") / "etc");
}

}  // namespace platen::host::mail

namespace platen::host {

void add_relay_actions(Actions& actions) {
  actions["mail.queue"] = mail::list_queue;
  actions["mail.flush"] = mail::flush_queue;
  actions["mail.discard"] = mail::discard;
}

}  // namespace platen::host
