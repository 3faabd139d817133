// Outgoing mail. Sites hand each message to a socket, behind which msmtp sends it through the user's
// provider.
#include <fmt/format.h>

#include "host/actions.h"
#include "host/assets.h"
#include "host/sandbox.h"
#include "host/scratch.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

std::string msmtp_config(const Json& smtp) {
  std::string config = "account default\ntimeout 60\n";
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

/// Takes {smtp: {host, port, user, password, from, tls}}, or null for no mail.
Json configure(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Path home = machine.home_of("mail");
  const Service service(machine, "mail");
  if (at(arguments, "smtp").is_null()) {
    service.remove();
    remove_tree(home / "etc");
    return nullptr;
  }
  write_file(home / "etc/msmtprc", msmtp_config(at(arguments, "smtp")), 0600, mail_user);
  write_file(home / "etc/send-mail", assets().at("send-mail"), 0755);
  service.define(Sandbox(mail_user)
                     .with_network()
                     .show(home / "etc", "/etc/platen")
                     .share(home / "run", "/run/mail")
                     .command({{"socat", "-t", "90", "-T", "120",
                                "UNIX-LISTEN:/run/mail/mail.sock,fork,max-children=16,mode=666,unlink-early",
                                "EXEC:/etc/platen/send-mail"}}),
                 "TERM");
  service.start(home / "run/mail.sock", streams.cancelled);
  return nullptr;
}

/// Takes {smtp, message}, which names its own recipient.
Json send(const Machine& machine, const Object& arguments, const Streams& streams) {
  make_folder(machine.folder);
  const Scratch scratch(machine);
  write_file(scratch.path() / "msmtprc", msmtp_config(at(arguments, "smtp")), 0600, mail_user);
  run_or_throw("send the mail",
               Sandbox(mail_user)
                   .with_network()
                   .show(scratch.path(), "/etc/platen")
                   .command({{"msmtp", "--file=/etc/platen/msmtprc", "--read-recipients"}}),
               {.input = source_of(text_of(at(arguments, "message"))), .cancelled = streams.cancelled});
  return nullptr;
}

}  // namespace

void add_mail_actions(Actions& actions) {
  actions["mail.configure"] = configure;
  actions["mail.send"] = send;
}

}  // namespace platen::host
