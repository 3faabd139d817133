#include "hosting/dns/wildcard.h"

#include <fmt/format.h>
#include <openssl/pem.h>

#include "base/files.h"
#include "host/checks.h"
#include "host/machine.h"
#include "hosting/alerts.h"
#include "hosting/dns/records.h"
#include "hosting/ftp.h"
#include "hosting/outside.h"
#include "hosting/runtime.h"
#include "hosting/servers/applying.h"
#include "hosting/servers/enrolment.h"
#include "http/server.h"

namespace platen::hosting {
namespace {

constexpr std::chrono::days time_to_renew{30};

Millis expiry_of(const std::string& pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr), X509_free);
  std::tm end{};
  if (!certificate || ASN1_TIME_to_tm(X509_get0_notAfter(certificate.get()), &end) != 1)
    throw Error(502, "lego gave no certificate.");
  return Millis{timegm(&end)} * 1000;
}

bool is_due(const Platform& platform, const Server& server) {
  return server.wants_wildcard &&
         integer_of(at(wildcard_of(platform, server), "expiresAt")) < now() + millis(time_to_renew);
}

/// lego asks for each challenge's record at a port of this process, so the token stays here.
Object obtain(const Platform& platform, jobs::Run& run, const Server& server) {
  const Settings& settings = platform.settings;
  host::require_program("lego", "lego");
  if (!may_reach(settings, settings.acme_directory))
    throw Error(409, "Platen is offline, so it gets no certificate.");
  Cloudflare dns(platform);
  const std::string name = "_acme-challenge." + server.dev_domain;
  const std::string password = random_token();
  const http::Server desk("127.0.0.1:0", settings, [&](const http::Request& request) -> http::Response {
    if (request.headers.get("Authorization") != "Basic " + to_base64("lego:" + password))
      return {.status = 401};
    try {
      for (const DnsRecord& record : dns.records_at(name)) {
        if (record.is_ours) dns.remove(record);
      }
      if (request.path == "/present")
        dns.write({"TXT", name, text_of(at(parse_json(request.read_body(megabyte)), "value"))});
      return {};
    } catch (const Error& error) {
      return {.status = 502, .body = error.sentences()};
    }
  });

  const auto folder = platform.data_folder / fmt::format("lego-{}", server.id);
  const std::shared_ptr<void> tidy_up(nullptr, [&](void*) {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  });
  Command lego{
      {"lego", "--path", folder, "--server", settings.acme_directory, "--accept-tos", "--dns", "httpreq",
       "--email=" + (server.acme_email.empty() ? "hostmaster@" + server.dev_domain : server.acme_email),
       "--domains=*." + server.dev_domain},
      {"HTTPREQ_ENDPOINT=" + desk.url(), "HTTPREQ_USERNAME=lego", "HTTPREQ_PASSWORD=" + password,
       "HTTPREQ_PROPAGATION_TIMEOUT=300", "HTTPREQ_HTTP_TIMEOUT=120"}};
  if (!settings.acme_root.empty())
    lego.environment.push_back("LEGO_CA_CERTIFICATES=" +
                               (platform.data_folder / settings.acme_root).string());
  if (!settings.resolver.empty()) lego.words.push_back("--dns.resolvers=" + settings.resolver);
  if (settings.offline) lego.words.emplace_back("--dns.disable-cp");
  lego.words.emplace_back("run");
  run_or_throw("get the certificate", lego, {.cancelled = run.cancelled()});
  const std::string files = folder / "certificates" / ("_." + server.dev_domain);
  const std::string certificate = read_file(files + ".crt", megabyte);
  return {{"domain", server.dev_domain},
          {"certificate", certificate},
          {"key", read_file(files + ".key", megabyte)},
          {"expiresAt", expiry_of(certificate)}};
}

/// It can be run again.
Json follow_wish(const Platform& platform, jobs::Run& run) {
  const Server server = platform.servers.get(run.job().server_id);
  try {
    if (is_due(platform, server)) {
      run.info(point_dev_domain(platform, server));
      run.step(fmt::format("Getting a certificate for *.{}.", server.dev_domain));
      platform.servers.set(server.id,
                           {{"sealed_wildcard", platform.secrets.seal(dump(obtain(platform, run, server)))}});
    }
  } catch (const Error& error) {
    set_note(platform, server.id, "wildcardError", Json(error.sentences()));
    raise_alert(
        platform, "certificate.failed", "",
        fmt::format("There is no new certificate for *.{}. {}", server.dev_domain, error.sentences()));
    throw;
  }
  set_note(platform, server.id, "wildcardError", nullptr);
  if (!server.wants_wildcard) platform.servers.set(server.id, {{"sealed_wildcard", ""}});
  const Object wildcard = wildcard_of(platform, platform.servers.get(server.id));
  run.info("Applying it to the server.");
  platform.on(server.id).call("services.up", {}, {.cancelled = run.cancelled()});
  publish(platform, server.id, run.cancelled());
  if (has_ftp_users(platform, server.id)) apply_ftp(platform, server.id);
  reconcile_readdressed(platform, server.id);
  return Object{{"serverId", server.id}, {"expiresAt", at(wildcard, "expiresAt")}};
}

}  // namespace

Object wildcard_of(const Platform& platform, const Server& server) {
  if (server.sealed_wildcard.empty()) return {};
  const Object wildcard =
      members_of(parse_json(platform.secrets.open(server.sealed_wildcard).value_or("null")));
  return at(wildcard, "domain") == Json(server.dev_domain) ? wildcard : Object();
}

std::string point_dev_domain(const Platform& platform, const Server& server) {
  std::string to_do = fmt::format("In DNS, *.{} must lead to {}.", server.dev_domain,
                                  server.public_ip.empty() ? server.name : server.public_ip);
  if (server.dns_provider.empty()) return to_do;
  try {
    Cloudflare dns(platform);
    const DnsRecord record = address_record("*." + server.dev_domain, server);
    refuse_conflicts(dns, {record}, "");
    put_record(dns, record);
    return fmt::format("In DNS, {} leads to {}.", record.name, record.content);
  } catch (const Error& error) {
    return fmt::format("{} {}", to_do, error.what());
  }
}

jobs::Job order_wildcard(const Platform& platform, const Server& server, const jobs::Order& model) {
  return platform.jobs.add_once(for_server(
      model, server, "dns.wildcard",
      server.wants_wildcard ? "Get the wildcard certificate of" : "Drop the wildcard certificate of"));
}

std::vector<jobs::Job> renew_wildcards(const Platform& platform, const jobs::Order& model) {
  std::vector<jobs::Job> queued;
  for (const Server& server : platform.servers.list()) {
    if (is_due(platform, server)) queued.push_back(order_wildcard(platform, server, model));
  }
  return queued;
}

void add_wildcard_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "dns.wildcard",
                   .label = "Wildcard certificate",
                   .description = "Gets, renews or drops the certificate of a server's development names.",
                   .work = bound(platform, follow_wish),
                   .recover = bound(platform, follow_wish)});
}

}  // namespace platen::hosting
