#include "hosting/new_site.h"

#include <fmt/format.h>

#include "hosting/addresses.h"
#include "hosting/components.h"
#include "hosting/runtime.h"
#include "hosting/servers/enrolment.h"

namespace platen::hosting {
namespace {

constexpr std::size_t longest_slug = 32;

std::string slug_in(const Object& wishes) {
  std::string slug = text_of(at(wishes, "slug"));
  if (slug.empty()) slug = trim(slugify(text_of(at(wishes, "title"))).substr(0, longest_slug), "-");
  if (slug.size() < 3) {
    throw Error(400, "The title gives no slug.", "Give a slug: 3 to 32 of a-z, 0-9 and inner dashes.");
  }
  if (contains({"admin", "api", "connect", "ftp", "localhost", "mail", "mcp", "panel", "platen",
                "reconcile-all", "smtp", "www"},
               slug)) {
    throw Error(400, fmt::format("The slug {} is reserved.", slug), "Choose another.");
  }
  return slug;
}

Strings domains_in(const Object& wishes) {
  Strings domains = checked_domains(at(wishes, "domains"));
  if (at(wishes, "domainMode") == "custom" && domains.empty()) {
    throw Error(400, "domainMode custom needs domains.");
  }
  if (at(wishes, "domainMode") == "dev" && !domains.empty()) {
    throw Error(400, "domainMode dev takes no domains.", "Leave out one of the two.");
  }
  return domains;
}

Array plugins_in(const Platform& platform, const Json& wanted) {
  const auto catalog = platform.catalog.list();
  Array sources;
  for (const Plugin& plugin : catalog) {
    if (plugin.is_default && at(wanted, "catalogIds").is_null()) sources.emplace_back(source_for(plugin));
  }
  for (const Json& id : items_of(at(wanted, "catalogIds"))) {
    const auto plugin = std::ranges::find(catalog, integer_of(id), &Plugin::id);
    if (plugin == catalog.end()) {
      throw Error(400, fmt::format("There is no plugin {} in the catalog.", text_of(id)),
                  "GET /api/plugins lists them.");
    }
    sources.emplace_back(source_for(*plugin));
  }
  for (const auto& slug : texts_of(at(wanted, "extraWporgSlugs"))) {
    sources.emplace_back(source_for({.slug = slug}));
  }
  return sources;
}

Site site_from(const Platform& platform, const Object& wishes) {
  const auto wish_or = [&](const char* name, const char* preference) {
    return text_of(wishes.contains(name) ? at(wishes, name) : platform.preferences.get(preference));
  };
  Site site;
  site.title = trim(text_of(at(wishes, "title")));
  if (site.title.empty()) throw Error(400, "The title is empty.");
  site.slug = slug_in(wishes);

  const Server server =
      server_for_sites(platform, parse_integer(wish_or("serverId", "defaultServerId")).value(), "serverId");
  site.server_id = server.id;
  site.own_domains = domains_in(wishes);
  site.is_secure = can_secure(platform.settings, server, site.own_domains);
  site.locale = wish_or("locale", "defaultLocale");
  site.admin_user = text_of(at(wishes, "adminUser"));
  site.admin_email = wish_or("adminEmail", "defaultAdminEmail");
  if (site.admin_email.empty()) {
    throw Error(400, "adminEmail is required, as the setting defaultAdminEmail is empty.");
  }
  site.php_version = text_of(at(wishes, "phpVersion"));
  if (site.php_version.empty()) {
    site.php_version = default_php_version(platform, server.id);
  } else {
    require_php_version(platform, server.id, site.php_version, "phpVersion");
  }
  return site;
}

jobs::Job store(const Platform& platform, Site site, const jobs::Order& order) {
  site.status = "provisioning";
  site.sealed_database_password = platform.secrets.seal(random_token());
  give_address(platform, site);

  jobs::Job job;
  platform.database.transaction([&] {
    if (platform.records.find(site.slug)) {
      throw Error(409, fmt::format("There is a site {} already.", site.slug), "Choose another slug.");
    }
    refuse_taken_names(platform, site, site.domains(), true);
    platform.records.add(site);
    job = platform.jobs.add(for_site(order, site));
  });
  return job;
}

}  // namespace

jobs::Job order_site(const Platform& platform, const Object& wishes, jobs::Order order) {
  Site site = site_from(platform, wishes);
  const std::string password = text_of(at(wishes, "adminPassword"));
  order.summary = "Create " + site.title;
  order.parameters = {{"adminPassword", password.empty() ? random_password() : password},
                      {"discourageSearchEngines", at(wishes, "discourageSearchEngines")},
                      {"plugins", plugins_in(platform, at(wishes, "plugins"))}};
  return store(platform, site, order);
}

jobs::Job order_staging_copy(const Platform& platform, Site site, const jobs::Order& order) {
  site.slug = slug_in({{"slug", site.slug}});

  site.address.visitor_password = random_password();
  return store(platform, site, order);
}

void require_php_version(const Platform& platform, std::int64_t server_id, const std::string& version,
                         const char* field) {
  const Strings installed = php_versions(platform, server_id);
  if (contains(installed, version)) return;
  throw Error(400, fmt::format("{} must be an installed version: {}.", field,
                               installed.empty() ? "there is none" : join(installed, ", ")));
}

}  // namespace platen::hosting
