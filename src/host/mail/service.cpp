// Outgoing mail. A site hands each message to a socket, with a token that says whose it is. Behind that,
// msmtp passes it to the user's provider or to the relay.

#include <fmt/format.h>
#include <sys/file.h>

#include <set>

#include "base/descriptor.h"
#include "base/pattern.h"
#include "base/secrets.h"
#include "host/actions.h"
#include "host/assets.h"
#include "host/mail/relay.h"
#include "host/sandbox.h"
#include "host/scratch.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

/// That of the provider, or for null of the relay.
std::string msmtp_config(const Json& smtp) {
  std::string config = "account default\ntimeout 60\n";
  if (smtp.is_null()) return config + "host localhost\nsocket /run/relay/smtp\nfrom platen@localhost\n";
  const auto set = [&](const char* name, const std::string& value) {
    if (value.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      throw Error(400, fmt::format("The smtp setting has a line break in its {}.", name));
    }
    config += fmt::format("{} \"{}\"\n", name, value);
  };
  const std::string tls = text_of(at(smtp, "tls"));
  for (const char* name : {"host", "port", "from"}) set(name, text_of(at(smtp, name)));
  set("tls", tls == "none" ? "off" : "on");
  set("tls_starttls", tls == "tls" ? "off" : "on");
  set("tls_trust_file", "/etc/ssl/certs/ca-certificates.crt");
  if (!is_blank(at(smtp, "user"))) {
    // msmtp sends no password over a plain connection unless it is told the method.
    set("auth", tls == "none" ? "plain" : "on");
    set("user", text_of(at(smtp, "user")));
    set("password", text_of(at(smtp, "password")));
  }
  return config;
}

Sandbox sandbox_for(const Machine& machine, const Json& smtp, const Path& etc) {
  Sandbox sandbox(mail_user);
  sandbox.show(etc, "/etc/platen");
  return smtp.is_null() ? sandbox.show(mail::relay_door(machine), "/run/relay") : sandbox.with_network();
}

/// Gives each of [{slug, id, suspended, limit, envelope, domains}] its token, and the service a file of that
/// name.
void set_senders(const Machine& machine, const Array& sites) {
  const Path senders = machine.home_of("mail") / "etc/senders";
  make_folder(senders);
  std::set<Path> wanted;
  for (const Json& sender : sites) {
    const SiteFolder site(machine, sender.as_object());
    if (!fs::exists(site.etc())) continue;
    // The site owns the token's file, but cannot change it.
    if (!fs::exists(site.etc() / "mail-token"))
      write_file(site.etc() / "mail-token", hash_of(random_token()) + "\n", 0600, site.user);
    write_file(site.etc() / "bin/sendmail", assets().at("site/bin/sendmail"), 0755);
    const Path file = senders / trim(small_text(site.etc() / "mail-token"));
    write_file(
        file, fmt::format("{}\n{}\n{}\n{}\n{}\n", text_of(at(sender, "id")), text_of(at(sender, "suspended")),
                          text_of(at(sender, "limit")), text_of(at(sender, "envelope")),
                          join(texts_of(at(sender, "domains")), " ")));
    wanted.insert(file);
  }
  for (const auto& entry : fs::directory_iterator(senders)) {
    if (!wanted.contains(entry.path())) fs::remove(entry.path());
  }
}

/// Takes {sites}, and {smtp: {host, port, user, password, from, tls}} or {relay} or neither. Gives provider,
/// relay or none.
Json configure(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Path home = machine.home_of("mail");
  const Service service(machine, "mail");
  const Json& smtp = at(arguments, "smtp");
  const bool relays = smtp.is_null() && !at(arguments, "relay").is_null() && mail::relay_obstacle().empty();
  if (!relays) mail::stop_relay(machine);
  if (!relays && smtp.is_null()) {
    service.remove();
    remove_tree(home / "etc");
    return "none";
  }
  make_folder(home / "state", mail_user);
  write_file(home / "state/changing", "");
  if (relays) {
    // Messages wait while the relay or the signer restarts.
    const Descriptor lock = lock_file(home / "state/changing", LOCK_EX);
    mail::run_relay(machine, at(arguments, "relay"), streams.cancelled);
  }
  set_senders(machine, items_of(at(arguments, "sites")));
  write_file(home / "etc/msmtprc", msmtp_config(smtp), 0600, mail_user);
  write_file(home / "etc/send-mail", assets().at("send-mail"), 0755);
  const Command listener =
      sandbox_for(machine, smtp, home / "etc")
          .share(home / "run", "/run/mail")
          .share(home / "state", "/state")
          .command({{"socat", "-t", "90", "-T", "120",
                     "UNIX-LISTEN:/run/mail/mail.sock,fork,max-children=16,mode=666,unlink-early",
                     "EXEC:/etc/platen/send-mail"}});
  if (service.define(listener, "TERM")) service.stop();
  service.start(home / "run/mail.sock", streams.cancelled);
  return relays ? "relay" : "provider";
}

/// Takes {smtp, from, message}, which names its own recipient. Gives the other side's answer.
Json send(const Machine& machine, const Object& arguments, const Streams& streams) {
  static const Pattern answer("smtpmsg='(.*)' exitcode=");
  const Json& smtp = at(arguments, "smtp");
  make_folder(machine.folder);
  const Scratch scratch(machine);
  write_file(scratch.path() / "msmtprc", msmtp_config(smtp), 0600, mail_user);
  Strings words{"msmtp", "--file=/etc/platen/msmtprc", "--read-recipients", "--logfile=-"};
  if (smtp.is_null()) words.push_back("--from=" + text_of(at(arguments, "from")));
  const std::string logged =
      output_of("send the mail", sandbox_for(machine, smtp, scratch.path()).command({words}),
                {.input = source_of(text_of(at(arguments, "message"))), .cancelled = streams.cancelled});
  return Json(answer.find(valid_utf8(logged)).value_or(""));
}

/// Forgets what the site has sent, and that it has passed its limit.
Json resume(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  for (const char* ending : {".sent", ".over"}) {
    fs::remove(machine.home_of("mail") / "state" /
               (std::to_string(integer_of(at(arguments, "id")).value()) + ending));
  }
  return nullptr;
}

/// Gives {obstacle, running: the services that are}.
Json describe(const Machine& machine, const Object& /*arguments*/, const Streams& /*streams*/) {
  Strings running{"mail", "postfix", "opendkim"};
  std::erase_if(running, [&](const std::string& name) { return !Service(machine, name).is_running(); });
  return Object{{"obstacle", or_null(mail::relay_obstacle())}, {"running", array_of(running)}};
}

}  // namespace

void add_mail_actions(Actions& actions) {
  actions["mail.configure"] = configure;
  actions["mail.send"] = send;
  actions["mail.resume"] = resume;
  actions["mail.describe"] = describe;
}

}  // namespace platen::host
