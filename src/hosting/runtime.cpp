#include "hosting/runtime.h"

#include <fmt/format.h>

#include <mutex>

#include "hosting/addresses.h"
#include "hosting/ftp.h"
#include "hosting/outside.h"
#include "hosting/recipes/running.h"
#include "hosting/visit.h"

namespace platen::hosting {
namespace {

std::string database_password(const Platform& platform, const Site& site) {
  if (auto password = platform.secrets.open(site.sealed_database_password)) return std::move(*password);
  throw Error(503, fmt::format("The database password of {} cannot be decrypted.", site.slug),
              fmt::format("Put {} back in the data folder, or reconcile the site.",
                          platform.secrets.key_file().filename().string()));
}

/// The last of a server's logins also takes the service with it.
void shut_out_logins(const Platform& platform, const Site& site) {
  for (const FtpUser& user : ftp_users_of(platform, site.id)) remove_ftp_user(platform, site, user);
  try {
    apply_ftp(platform, site.server_id);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it stays pending.
  }
}

}  // namespace

Strings php_versions(const Platform& platform, std::int64_t server_id) {
  return texts_of(at(platform.on(server_id).call("machine.describe"), "phpVersions"));
}

std::string default_php_version(const Platform& platform, std::int64_t server_id) {
  if (const Json chosen = platform.preferences.get("defaultPhpVersion"); !is_blank(chosen)) {
    return text_of(chosen);
  }
  const Strings versions = php_versions(platform, server_id);
  return versions.empty() ? "" : versions.back();
}

Site begin_on_site(const Platform& platform, jobs::Run& run) {
  Site site = platform.records.get(run.job().site_id);
  platform.on(site).call("services.up", {}, {.cancelled = run.cancelled()});
  return site;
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
  return is_true(platform.on(site).call(
      "site.configure", site.on_host({{"php", site.php_version},
                                      {"url", site.address.url},
                                      {"database", site.database},
                                      {"password", database_password(platform, site)},
                                      {"adminUser", site.admin_user},
                                      {"mailFrom", text_of(at(preferences.get("smtp"), "from"))},
                                      {"nextDomains", array_of(site.next_domains)},
                                      {"mirror", directory == Settings().wordpress_org ? "" : directory},
                                      {"forwardToken", forward_token(site)},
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

void grant_database(const Platform& platform, const Site& site) {
  platform.on(site).call("database.grant", site.on_host({{"database", site.database},
                                                         {"password", database_password(platform, site)}}));
}

void revoke_database(const Platform& platform, const Site& site, const std::string& database, bool drop) {
  platform.on(site).call("database.revoke", site.on_host({{"database", database}, {"drop", drop}}));
}

void bring_online(const Platform& platform, const Site& site, const Cancelled& cancelled) {
  platform.on(site).call("site.start", site.on_host({{"wait", true}}), {.cancelled = cancelled});
  platform.on(site).call("site.state", site.on_host({{"online", true}}));
}

void take_offline(const Platform& platform, const Site& site) {
  platform.on(site).call("site.state", site.on_host({{"online", false}}));
  platform.on(site).call("site.stop", site.on_host());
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
  platform.on(site).call("site.remove", site.on_host());
  site.status = "deleting";
  platform.records.save(site);
  if (!ftp_users_of(platform, site.id).empty()) shut_out_logins(platform, site);
  platform.on(site).call("database.remove", site.on_host({{"database", site.database}}));
  try {
    publish(platform, site);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a web server that cannot start serves no site.
  }
  // Until it was marked as deleting, a publish() beside this one could make its log folder again.
  platform.on(site).call("site.remove", site.on_host());
  platform.records.remove(site);
}

}  // namespace platen::hosting
