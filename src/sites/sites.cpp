#include "sites/sites.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/error.h"

namespace platen::sites {

using store::text_in;

Site site_from(const store::Row& row, const SecretBox& secrets) {
  // A staging copy stays one when the key is lost, with another password.
  const std::string sealed = text_in(row, "sealed_visitor_password");
  const std::string visitor_password = sealed.empty() ? "" : secrets.open(sealed).value_or(hash_of(sealed));
  return {.id = store::number_in(row, "id"),
          .slug = text_in(row, "slug"),
          .title = text_in(row, "title"),
          .address = {.url = text_in(row, "url"),
                      .home = text_in(row, "home"),
                      .rest_root = text_in(row, "rest_root"),
                      .user_agent = text_in(row, "user_agent"),
                      .via = text_in(row, "via"),
                      .visitor_password = visitor_password},
          .login = text_in(row, "login"),
          .sealed_password = text_in(row, "sealed_password")};
}

std::vector<Site> Sites::list() const {
  std::vector<Site> sites;
  for (const auto& row : database_.run("SELECT * FROM sites WHERE slug IS NOT NULL ORDER BY slug")) {
    sites.push_back(site_from(row, secrets_));
  }
  return sites;
}

std::optional<Site> Sites::find(std::string_view slug) const {
  const auto rows = database_.run("SELECT * FROM sites WHERE slug = $1", {slug});
  if (rows.empty()) return std::nullopt;
  return site_from(rows.front(), secrets_);
}

Site Sites::get(std::string_view slug) const {
  return choose(list(), slug);
}

std::int64_t add_row(store::Database& database) {
  return database
      .number(
          "INSERT INTO sites (title, url, home, rest_root, user_agent, login, sealed_password, created_at) "
          "VALUES ('', '', '', '', '', '', '', $1) RETURNING id",
          {now()})
      .value();
}

Site Sites::save(Site site, const std::string& password) {
  site.sealed_password = secrets_.seal(password);
  const wordpress::Address& address = site.address;
  database_.transaction([&] {
    const auto id = site.id != 0
                        ? site.id
                        : database_.number("SELECT max(id) FROM sites WHERE slug IS NULL AND url = $1",
                                           {site.address.url});
    site.id = id ? *id : add_row(database_);
    database_.run(
        "UPDATE sites SET slug = $2, title = $3, url = $4, home = $5, rest_root = $6, user_agent = $7, login "
        "= $8, sealed_password = $9 WHERE id = $1",
        {site.id, site.slug, site.title, address.url, address.home, address.rest_root, address.user_agent,
         site.login, site.sealed_password});
  });
  return site;
}

void Sites::disconnect(const Site& site) {
  if (site.is_hosted()) {
    throw Error(409, fmt::format("{} is hosted here, so it cannot be disconnected.", site.slug),
                fmt::format("To destroy it, run `platen api DELETE /api/sites/{}`.", site.slug));
  }
  database_.transaction(
      [&] { database_.run("UPDATE sites SET slug = NULL, sealed_password = '' WHERE id = $1", {site.id}); });
}

wordpress::Credential Sites::credential(const Site& site) const {
  auto password = secrets_.open(site.sealed_password);
  if (!password) {
    throw Error(503,
                fmt::format("The stored password of {} cannot be decrypted: {} is missing from the data "
                            "folder, or is another one.",
                            site.slug, secrets_.key_file().filename().string()),
                "Restore that file, or run `platen site connect` for the site again.");
  }
  return {site.login, std::move(*password)};
}

void Sites::seal_visitor_passwords() {
  for (const auto& row :
       database_.run("SELECT id, visitor_password FROM sites WHERE visitor_password <> ''")) {
    database_.run(
        "UPDATE sites SET sealed_visitor_password = $2, visitor_password = '' WHERE id = $1 AND "
        "visitor_password <> ''",
        {store::number_in(row, "id"), secrets_.seal(text_in(row, "visitor_password"))});
  }
}

Site choose(const std::vector<Site>& sites, std::string_view slug) {
  const auto site = std::ranges::find(sites, lower(trim(slug)), &Site::slug);
  if (site == sites.end()) {
    throw Error(404, fmt::format("There is no site \"{}\".", shorten(slug, 60)), describe_choices(sites));
  }
  return *site;
}

std::string describe_choices(const std::vector<Site>& sites) {
  if (sites.empty()) return "The owner can connect one with `platen site connect URL`.";
  Strings slugs;
  for (const auto& site : sites) slugs.push_back(site.slug);
  return fmt::format("Choose a site from: {}.", join(slugs, ", "));
}

}  // namespace platen::sites
