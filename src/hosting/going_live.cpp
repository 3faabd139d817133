// Giving a site other domains. The record changes last, so running the job again repairs any failure.
#include <fmt/format.h>

#include "hosting/addresses.h"
#include "hosting/backing_up.h"
#include "hosting/dns/records.h"
#include "hosting/links.h"
#include "hosting/mail/delivery.h"
#include "hosting/recipes/running.h"
#include "hosting/runtime.h"
#include "hosting/site_code.h"

namespace platen::hosting {
namespace {

constexpr int seconds_for_certificates = 90;

/// Returns the names that have none yet.
Strings await_certificates(const Platform& platform, jobs::Run& run, const Site& site) {
  if (site.own_domains.empty()) return {};
  const Server server = platform.servers.get(site.server_id);
  if (!is_true(run.parameter("manageDns"))) {
    run.info(fmt::format("In DNS, {} must lead to {}, by A, AAAA or CNAME records.",
                         join(site.own_domains, ", "),
                         server.public_ip.empty() ? "this machine" : server.public_ip));
  }
  if (!site.is_secure) {
    run.warn(
        "The site has no HTTPS. For that, its domain must be a public one, and Platen online with "
        "hosting.domain set and hosting.http_port 80. Then give it its domains again.");
    return {};
  }
  run.step("Waiting for its certificates.");
  const Json outcome =
      platform.on(site).call("certificates.await",
                             {{"domains", array_of(secured_names(platform.settings, server, site))},
                              {"seconds", seconds_for_certificates}},
                             {.cancelled = run.cancelled()});
  Strings missing = texts_of(at(outcome, "missing"));
  if (!missing.empty()) {
    run.warn(fmt::format("There is no certificate for {} yet.", join(missing, ", ")),
             Error(502, "Its DNS may not lead here.",
                   "Caddy keeps trying; repeat this call to have it try at once.")
                 .with("output", at(outcome, "output")));
  }
  return missing;
}

/// The names are served before DNS leads to them.
void write_records(const Platform& platform, jobs::Run& run, const Site& site, const Strings& domains) {
  publish(platform, site, run.cancelled());
  Cloudflare dns(platform);
  std::vector<DnsRecord> records;
  for (const auto& domain : domains)
    records.push_back(address_record(domain, platform.servers.get(site.server_id)));
  if (!is_true(run.parameter("replaceDns"))) refuse_conflicts(dns, records, "replaceDns");
  for (const DnsRecord& record : records) run.info("DNS: " + dump(put_record(dns, record)));
}

/// The site as it is to be with these domains. One that has HTTPS never loses it to a setting.
Site moved_to(const Platform& platform, Site site, const Strings& domains) {
  site.own_domains = domains;
  site.is_secure =
      site.is_secure || can_secure(platform.settings, platform.servers.get(site.server_id), domains);
  site.next_domains.clear();
  give_address(platform, site);
  return site;
}

/// Takes {domains, goesLive, keepDevAlias, allowSearchEngines, manageDns, replaceDns}.
Json change_domains(const Platform& platform, jobs::Run& run) {
  Site site = begin_on_site(platform, run);
  settle_backup(platform, run);
  const Strings domains = texts_of(run.parameter("domains"));
  const bool goes_live = is_true(run.parameter("goesLive"));
  Site moved = moved_to(platform, site, domains);
  if (goes_live) {
    moved.keeps_dev_alias = is_true(run.parameter("keepDevAlias"));
    moved.address.visitor_password.clear();
  }
  if (moved.address.url != site.address.url && !has_recent_backup(platform, site)) {
    take_backup(platform, run, site, "checkpoint");
  }

  // An attempt that failed may have left links to its own domains.
  if (!run.job().progress.contains("oldUrl")) {
    run.remember(
        "abandonedUrl",
        Json(site.next_domains.empty() ? "" : moved_to(platform, site, site.next_domains).address.url));
    run.remember("oldUrl", Json(site.address.url));
    run.remember("leavesStaging", site.is_staging() && goes_live);
  }
  const std::string old_url = text_of(at(run.job().progress, "oldUrl"));

  run.step("Serving the old and the new names together.");
  const Strings earlier = std::exchange(site.next_domains, domains);
  platform.database.transaction([&] {
    refuse_taken_names(platform, site, domains, false);
    platform.records.save(site);
  });
  try {
    refresh_runtime(platform, site);
    if (is_true(run.parameter("manageDns"))) write_records(platform, run, site, domains);
    publish(platform, site, run.cancelled(), true);
  } catch (const Error&) {
    // If the port for HTTPS is taken, say, no other job could have the web server serve anything new.
    site.next_domains = earlier;
    platform.records.save(site);
    throw;
  }
  const Strings uncertified = await_certificates(platform, run, moved);

  rewrite_links(platform, run, moved, text_of(at(run.job().progress, "abandonedUrl")));
  rewrite_links(platform, run, moved, old_url);
  run.step(fmt::format("Switching to {}.", moved.address.url));
  run_task(
      platform, site,
      {"readdress",
       {{"url", moved.address.url}, {"public", goes_live ? run.parameter("allowSearchEngines") : Json()}}},
      {});
  platform.records.save(moved);
  const bool leaves_staging = is_true(at(run.job().progress, "leavesStaging"));
  if (configure(platform, moved) || leaves_staging) take_offline(platform, moved);
  follow_status(platform, moved);
  publish(platform, moved);

  if (moved.address.url != old_url || leaves_staging) {
    run_recipes(platform, run, moved, {.hook = "afterUrlChange", .old_url = old_url});
  }
  const bool sends_mail = !moved.is_staging() && can_send_mail(platform, site.server_id);
  if (!moved.is_staging() && !sends_mail) {
    run.warn(
        "Platen has no way to send this site's mail, such as orders and password resets. Set smtp with PUT "
        "/api/settings, unless a plugin of the site sends it.");
  }
  const auto up = platform.records.get(site.id).health.up;
  if (moved.status == "running" && up != true) {
    run.warn("The site's home page fails. Its PHP log may say why.");
  }
  return Object{{"url", moved.address.url},
                {"domains", array_of(moved.domains())},
                {"up", or_null(up)},
                {"https", moved.is_secure && !contains(uncertified, domains.front())},
                {"withoutCertificate", array_of(uncertified)},
                {"canSendMail", sends_mail}};
}

}  // namespace

void add_domain_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "site.updateDomains",
                   .label = "Change domains",
                   .description = "Moves a site to other domains, with certificates, and rewrites its links.",
                   .work = bound(platform, change_domains),
                   .recover = bound(platform, change_domains),
                   .limit = std::chrono::hours(6)});
}

}  // namespace platen::hosting
