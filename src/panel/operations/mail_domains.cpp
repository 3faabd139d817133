// What makes mail trusted: signing keys, records in DNS, and each server's name.

#include <fmt/format.h>

#include "hosting/dns/records.h"
#include "hosting/mail/delivery.h"
#include "hosting/mail/dkim.h"
#include "hosting/mail/domains.h"
#include "hosting/servers/applying.h"
#include "hosting/site_code.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Server;

/// Those that have never been checked are, for as long as a request may wait.
Array known_checks(const Call& call, const Strings& domains) {
  const Cancelled is_late = hosting::after(std::chrono::seconds(10));
  return array_from(domains, [&](const std::string& domain) -> Json {
    if (Json last = hosting::last_check_of(call.platform(), domain); !last.is_null()) return last;
    return is_late() ? Object{{"domain", domain}, {"checkedAt", nullptr}}
                     : hosting::check_mail_domain(call.platform(), domain);
  });
}

std::string known_domain(const Call& call) {
  std::string domain = domain_in(call, "domain");
  if (contains(hosting::mail_domains(call.platform()), domain)) return domain;
  throw Error(404, fmt::format("No live site sends mail from {}, and it has no key.", domain),
              "GET /api/mail/domains lists those that do.");
}

Reply list_domains(Call& call) {
  const Strings domains =
      call.text("domain").empty() ? hosting::mail_domains(call.platform()) : Strings{known_domain(call)};
  return {.body = Object{{"items", known_checks(call, domains)}}};
}

Reply show_setup(Call& call) {
  const hosting::Platform& platform = call.platform();
  const Array servers = hosting::on_each_server(platform, [&](const Server& server) {
    Object checklist = pick(hosting::mail_status(platform, server), {"mode", "ok", "detail"});
    checklist["publicIp"] = or_null(server.public_ip);
    assign(checklist, hosting::check_mail_hostname(platform, server));
    return checklist;
  });
  const Array domains =
      array_from(known_checks(call, hosting::mail_domains(platform)), [](const Json& checked) {
        Object verdicts{{"domain", at(checked, "domain")}};
        for (const char* name : {"spf", "dkim", "dmarc"}) verdicts[name] = at(checked, name, "verdict");
        return verdicts;
      });
  return {.body = Object{
              {"servers", servers}, {"domains", domains}, {"canPublish", hosting::has_dns_token(platform)}}};
}

Reply set_hostname(Call& call) {
  const hosting::Platform& platform = call.platform();
  const auto id = platform.servers.get(call.number("serverId").value()).id;
  platform.servers.set(
      id, {{"mail_hostname", call.body().contains("hostname") ? domain_in(call, "hostname") : ""}});
  Object answer{{"effective", platform.servers.get(id).mail_hostname()}};
  assign(answer, hosting::try_applying_mail(platform, id));
  return {.body = answer};
}

Reply publish_hostname(Call& call) {
  const Server server = call.platform().servers.get(call.number("serverId").value());
  hosting::Cloudflare dns(call.platform());
  const hosting::DnsRecord record = hosting::address_record(server.mail_hostname(), server);
  if (!call.flag("replace")) hosting::refuse_conflicts(dns, {record}, "replace");
  return {.body = Object{{"record", hosting::put_record(dns, record)}}};
}

Reply make_key(Call& call) {
  const hosting::DkimKey key =
      hosting::make_dkim_key(call.platform(), domain_in(call, "domain"), call.flag("rotate"));
  return {.body = Object{{"key", key.describe()}, {"sync", hosting::sync_dkim(call.platform())}}};
}

Reply remove_key(Call& call) {
  const std::string domain = domain_in(call, "domain");
  const auto key = hosting::dkim_key_for(call.platform(), domain);
  if (!key || key->domain != domain)
    throw Error(404, fmt::format("{} has no signing key.", domain), "GET /api/mail/dkim lists them.");
  hosting::remove_dkim_key(call.platform(), *key);
  return {.body = Object{{"removed", domain}, {"sync", hosting::sync_dkim(call.platform())}}};
}

const std::string domain = R"({"domain": {"type": "string", "maxLength": 255}})";
const std::string server_id = R"({"serverId": {"type": "integer", "minimum": 1}})";
const std::string replace =
    R"({"replace": {"type": "boolean", "description": "Also where that replaces records that Platen did not make."}})";

}  // namespace

void check_signing_rights(const Call& call, const Strings& held, const Strings& wanted) {
  if (const auto name = hosting::domain_with_foreign_key(call.platform(), held, wanted)) {
    call.require(
        Level::full,
        fmt::format("Giving a site {}, whose mail is signed with a key that the site does not hold,", *name));
  }
}

Declarations mail_domain_operations() {
  return for_whole_panel({
      {.endpoint = "GET /api/mail/setup",
       .summary = "Show what each server and domain still needs for its mail to be delivered.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{servers: [{mode, hostname, forward, reverse}], domains, canPublish}",
       .list = "domains",
       .handler = show_setup},
      {.endpoint = "GET /api/mail/domains",
       .summary =
           "Show each domain's SPF, DKIM and DMARC as last checked, with the records that it should have.",
       .level = Level::read,
       .tool = Tool::get,
       .query = domain,
       .returns = "{items: [{domain, spf, dkim, dmarc: {verdict, found, detail}, records}], total}",
       .list = "items",
       .handler = list_domains},
      {.endpoint = "POST /api/mail/domains/:domain/publish",
       .summary = "Write a domain's mail records at Cloudflare: add the servers to its SPF, add DKIM, and "
                  "add DMARC unless it has that.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .parameters = domain,
       .body = replace,
       .returns = "{records: [{type, name, content, action}]}",
       .handler =
           [](Call& call) {
             return Reply{
                 .body = Object{{"records", hosting::publish_mail_domain(call.platform(), known_domain(call),
                                                                         call.flag("replace"))}}};
           }},
      {.endpoint = "POST /api/mail/domains/:domain/check",
       .summary = "Look a domain's SPF, DKIM and DMARC up again.",
       .level = Level::manage,
       .tool = Tool::change,
       .parameters = domain,
       .returns = "{domain, spf, dkim, dmarc, records}",
       .handler =
           [](Call& call) {
             return Reply{.body = hosting::check_mail_domain(call.platform(), known_domain(call))};
           }},
      {.endpoint = "PUT /api/mail/servers/:serverId/hostname",
       .summary = "Set the name by which a server's relay greets others.",
       .level = Level::full,
       .tool = Tool::change,
       .parameters = server_id,
       .body = R"({"hostname": {"type": "string", "maxLength": 255}})",
       .required = {"hostname"},
       .returns = "{effective, applied, detail}",
       .asks = true,
       .handler = set_hostname},
      {.endpoint = "DELETE /api/mail/servers/:serverId/hostname",
       .summary = "Set that name back to mail. and the server's devDomain.",
       .level = Level::full,
       .tool = Tool::change,
       .parameters = server_id,
       .returns = "{effective, applied, detail}",
       .asks = true,
       .handler = set_hostname},
      {.endpoint = "POST /api/mail/servers/:serverId/publish-hostname",
       .summary = "Write the record at Cloudflare that leads that name to the server.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .parameters = server_id,
       .body = replace,
       .returns = "{record}",
       .handler = publish_hostname},
      {.endpoint = "GET /api/mail/dkim",
       .summary = "List the signing keys, as the TXT records that DNS must have.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{items: [{domain, selector, record}], total}",
       .list = "items",
       .handler =
           [](Call& call) {
             return Reply{.body =
                              Object{{"items", array_from(hosting::dkim_keys(call.platform()),
                                                          [](const auto& key) { return key.describe(); })}}};
           }},
      {.endpoint = "POST /api/mail/dkim",
       .summary = "Make a domain's signing key. After rotate, the old one signs until DNS has the new.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .body = R"({"domain": {"type": "string", "maxLength": 255}, "rotate": {"type": "boolean"}})",
       .required = {"domain"},
       .returns = "{key, sync}",
       .status = 201,
       .handler = make_key},
      {.endpoint = "POST /api/mail/dkim/sync",
       .summary = "Give every server the signing keys again.",
       .level = Level::manage,
       .tool = Tool::change,
       .returns = "{sync: [{serverId, applied, detail}]}",
       .handler =
           [](Call& call) { return Reply{.body = Object{{"sync", hosting::sync_dkim(call.platform())}}}; }},
      {.endpoint = "DELETE /api/mail/dkim/:domain",
       .summary = "Erase a domain's signing key, so that its mail goes unsigned.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .parameters = domain,
       .returns = "{removed, sync}",
       .handler = remove_key},
  });
}

}  // namespace platen::panel
