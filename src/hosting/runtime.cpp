#include "hosting/runtime.h"

#include <fmt/format.h>

#include <mutex>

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
  const auto url = http::Url::parse("http://" + text_of(at(smtp, "host")));
  return platform.settings.offline && !(url && url->is_loopback()) ? Json() : smtp;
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

void give_address(const Settings& settings, Site& site) {
  site.dev_hostname = site.slug + "." + lower(settings.domain);
  const std::string host = site.own_domains.empty() ? site.dev_hostname : site.own_domains.front();
  const std::string url =
      "http://" + host + (settings.http_port == 80 ? "" : fmt::format(":{}", settings.http_port));
  site.address = {.url = url,
                  .home = url,
                  .rest_root = url + "/wp-json/",
                  .via = fmt::format("127.0.0.1:{}", settings.http_port)};
}

Site begin_on_site(const Platform& platform, jobs::Run& run) {
  platform.host.call("services.up", {}, {.cancelled = run.cancelled()});
  return platform.records.get(run.job().site_id);
}

void publish(const Platform& platform, const Cancelled& cancelled) {
  // Only the process that runs the jobs comes here. The last to enter must have read the newest records.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Array sites;
  for (const Site& site : platform.records.hosted()) {
    if (site.status != "deleting") {
      sites.emplace_back(Object{{"slug", site.slug}, {"domains", array_of(site.domains())}});
    }
  }
  const bool is_local = ("." + lower(platform.settings.domain)).ends_with(".localhost");
  platform.host.call(
      "web.configure",
      {{"listen", fmt::format("{}:{}", is_local ? "127.0.0.1" : "", platform.settings.http_port)},
       {"gateway", platform.preferences.get("gatewayAddress")},
       {"sites", sites}},
      {.cancelled = cancelled});
  platform.host.call("mail.configure", {{"smtp", mail_provider(platform)}}, {.cancelled = cancelled});
}

bool configure(const Platform& platform, const Site& site) {
  const Preferences& preferences = platform.preferences;
  const Object limits{{"memoryMb", preferences.get("siteMemoryLimitMb")},
                      {"pids", preferences.get("sitePidsLimit")},
                      {"cpus", preferences.get("siteCpuLimit")}};
  return is_true(platform.host.call("site.configure",
                                    site.on_host({{"php", site.php_version},
                                                  {"url", site.address.url},
                                                  {"database", site.database},
                                                  {"password", database_password(platform, site)},
                                                  {"adminUser", site.admin_user},
                                                  {"mailFrom", text_of(at(preferences.get("smtp"), "from"))},
                                                  {"offline", platform.settings.offline},
                                                  {"limits", limits}})));
}

void grant_database(const Platform& platform, const Site& site) {
  platform.host.call("database.grant", site.on_host({{"database", site.database},
                                                     {"password", database_password(platform, site)}}));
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
