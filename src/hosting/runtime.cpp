#include "hosting/runtime.h"

#include <fmt/format.h>

#include <mutex>

#include "hosting/addresses.h"
#include "hosting/outside.h"
#include "hosting/recipes/running.h"
#include "hosting/visit.h"

namespace platen::hosting {
namespace {

std::string database_password(const Platform& platform, const Site& site) {
  if (auto password = platform.secrets.open(site.sealed_database_password)) return std::move(*password);
  throw Error(
      503, fmt::format("The database password of {} cannot be decrypted.", site.slug),
      fmt::format("Put {} back in the data folder.", platform.secrets.key_file().filename().string()));
}

/// Offline, only a provider on this machine is used.
Json mail_provider(const Platform& platform) {
  const Json smtp = platform.preferences.get("smtp");
  const std::string host = text_of(at(smtp, "host"));
  return may_reach(platform.settings, contains(host, ":") ? "http://[" + host + "]" : "http://" + host)
             ? smtp
             : Json();
}

}  // namespace

Strings php_versions(const Platform& platform) {
  return texts_of(at(platform.host.call("machine.describe"), "phpVersions"));
}

std::string default_php_version(const Platform& platform) {
  if (const Json chosen = platform.preferences.get("defaultPhpVersion"); !is_blank(chosen)) {
    return text_of(chosen);
  }
  const Strings versions = php_versions(platform);
  return versions.empty() ? "" : versions.back();
}

Site begin_on_site(const Platform& platform, jobs::Run& run) {
  platform.host.call("services.up", {}, {.cancelled = run.cancelled()});
  return platform.records.get(run.job().site_id);
}

void publish(const Platform& platform, const Cancelled& cancelled, bool asks_again) {
  // Only the process that runs the jobs comes here. The last to enter must have read the newest records.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const Settings& settings = platform.settings;
  const std::string interface = is_public(settings) ? "" : "127.0.0.1";
  Strings listen{fmt::format("{}:{}", interface, settings.http_port)};
  const std::string panel = panel_host(settings);
  // The sites stay on loopback, if they are there, though Platen's own address is public.
  const std::string secure =
      fmt::format("{}:{}", panel.empty() || settings.offline ? interface : "", settings.https_port);
  if (!panel.empty()) listen.push_back(secure);
  Array sites;
  for (const Site& site : platform.records.hosted()) {
    if (site.status == "deleting") continue;
    const Strings secured = secured_names(settings, site);
    if (!secured.empty()) listen = united(listen, {secure});
    sites.emplace_back(Object{{"slug", site.slug},
                              {"domains", array_of(united(site.domains(), site.next_domains))},
                              {"secured", array_of(secured)},
                              {"password", site.address.visitor_password}});
  }
  const Object acme{{"directory", settings.acme_directory}, {"root", settings.acme_root}};
  platform.host.call("web.configure",
                     {{"listen", array_of(listen)},
                      {"gateway", platform.preferences.get("gatewayAddress")},
                      {"acme", may_reach(settings, settings.acme_directory) ? Json(acme) : Json()},
                      {"panel", Object{{"host", panel}, {"url", settings.url}}},
                      {"asksAgain", asks_again},
                      {"sites", sites}},
                     {.cancelled = cancelled});
  platform.host.call("mail.configure", {{"smtp", mail_provider(platform)}}, {.cancelled = cancelled});
}

bool configure(const Platform& platform, const Site& site) {
  const Preferences& preferences = platform.preferences;
  const Object limits{{"memoryMb", preferences.get("siteMemoryLimitMb")},
                      {"pids", preferences.get("sitePidsLimit")},
                      {"cpus", preferences.get("siteCpuLimit")}};
  const std::string directory = trim(platform.settings.wordpress_org, "/");
  Strings open_hosts;
  if (may_reach(platform.settings, directory)) open_hosts.push_back(http::Url::parse(directory).value().host);
  if (!platform.settings.offline) open_hosts.emplace_back("*.wordpress.org");
  return is_true(platform.host.call(
      "site.configure", site.on_host({{"php", site.php_version},
                                      {"url", site.address.url},
                                      {"database", site.database},
                                      {"password", database_password(platform, site)},
                                      {"adminUser", site.admin_user},
                                      {"mailFrom", text_of(at(preferences.get("smtp"), "from"))},
                                      {"nextDomains", array_of(site.next_domains)},
                                      {"mirror", directory == Settings().wordpress_org ? "" : directory},
                                      {"staging", site.is_staging()},
                                      {"offline", platform.settings.offline},
                                      {"openHosts", join(open_hosts, ",")},
                                      {"constants", recipe_constants(platform, site)},
                                      {"limits", limits}})));
}

void refresh_runtime(const Platform& platform, const Site& site) {
  if (!configure(platform, site) || site.status != "running") return;
  take_offline(platform, site);
  bring_online(platform, site);
}

bool can_send_mail(const Platform& platform) {
  return !mail_provider(platform).is_null();
}

void grant_database(const Platform& platform, const Site& site) {
  platform.host.call("database.grant", site.on_host({{"database", site.database},
                                                     {"password", database_password(platform, site)}}));
}

void revoke_database(const Platform& platform, const Site& site, const std::string& database, bool drop) {
  platform.host.call("database.revoke", site.on_host({{"database", database}, {"drop", drop}}));
}

void bring_online(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  platform.host.call("site.start", site.on_host({{"wait", true}}), {.cancelled = cancelled});
  platform.host.call("site.state", site.on_host({{"online", true}}));
}

void take_offline(const Platform& platform, const Site& site) {
  platform.host.call("site.state", site.on_host({{"online", false}}));
  platform.host.call("site.stop", site.on_host());
}

void follow_status(const Platform& platform, const Site& site) {
  if (site.status == "running") {
    bring_online(platform, site);
    probe(platform, site);
  } else {
    take_offline(platform, site);
    platform.records.save_probe(site.id, false, std::nullopt);
  }
}

void destroy(const Platform& platform, Site site) {
  // The files go first, as on a full disk nothing else can be done.
  platform.host.call("site.remove", site.on_host());
  site.status = "deleting";
  platform.records.save(site);
  platform.host.call("database.remove", site.on_host({{"database", site.database}}));
  try {
    publish(platform);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a web server that cannot start serves no site.
  }
  // Until it was marked as deleting, a publish() beside this one could make its log folder again.
  platform.host.call("site.remove", site.on_host());
  platform.records.remove(site);
}

}  // namespace platen::hosting
