#include "hosting/site.h"

#include <boost/json/value_from.hpp>
#include <fmt/format.h>

namespace platen::hosting {
namespace {

using store::json_in;
using store::number_in;
using store::text_in;

const std::string details =
    "SELECT sites.*, hosted_sites.*, up, http_status, http_ms, checked_at, disk_bytes, scanned_at, "
    "scan_summary, "
    "servers.name AS server_name, source_id, target_id, moves.database_name AS moved_database, switched_at "
    "FROM ";
const std::string joins =
    " LEFT JOIN hosted_sites ON hosted_sites.site_id = sites.id LEFT JOIN site_health ON site_health.site_id "
    "= sites.id "
    "LEFT JOIN servers ON servers.id = server_id LEFT JOIN moves ON moves.site_id = sites.id ";
const std::string all_sites = details + "sites" + joins + "WHERE slug IS NOT NULL ";

Site site_from(const store::Row& row, const SecretBox& secrets) {
  Site site{sites::site_from(row, secrets)};
  site.created_at = integer_of(at(row, "created_at"));
  site.health = {.http_status = integer_of(at(row, "http_status")),
                 .checked_at = integer_of(at(row, "checked_at")),
                 .http_ms = integer_of(at(row, "http_ms")),
                 .disk_bytes = integer_of(at(row, "disk_bytes")),
                 .scanned_at = integer_of(at(row, "scanned_at")),
                 .scan_summary = members_of(json_in(row, "scan_summary"))};
  if (!at(row, "up").is_null()) site.health.up = number_in(row, "up") != 0;
  if (!site.is_hosted()) return site;

  site.server_id = number_in(row, "server_id");
  site.server_name = text_in(row, "server_name");
  site.mail_suspension = text_in(row, "mail_suspension");
  if (!at(row, "source_id").is_null()) {
    site.move = {number_in(row, "source_id"), number_in(row, "target_id"), text_in(row, "moved_database"),
                 integer_of(at(row, "switched_at"))};
  }
  site.status = text_in(row, "status");
  site.own_domains = texts_of(json_in(row, "own_domains"));
  site.dev_hostname = text_in(row, "dev_hostname");
  site.next_domains = texts_of(json_in(row, "next_domains"));
  site.keeps_dev_alias = number_in(row, "keeps_dev_alias") != 0;
  site.is_secure = number_in(row, "is_secure") != 0;
  site.import_source = json_in(row, "import_source");
  site.backups_enabled = number_in(row, "backups_enabled") != 0;
  site.offsite_enabled = number_in(row, "offsite_enabled") != 0;
  site.php_version = text_in(row, "php_version");
  site.locale = text_in(row, "locale");
  site.admin_user = text_in(row, "admin_user");
  site.admin_email = text_in(row, "admin_email");
  site.database = text_in(row, "database_name");
  site.sealed_database_password = text_in(row, "sealed_database_password");
  return site;
}

}  // namespace

Strings Site::domains() const {
  if (is_hosted()) {
    return keeps_dev_alias || own_domains.empty() ? united(own_domains, {dev_hostname}) : own_domains;
  }
  return {http::Url::parse(address.url).value().host};
}

Object Site::on_host(const Object& more) const {
  Object arguments{{"slug", slug}, {"id", id}};
  assign(arguments, more);
  return arguments;
}

std::vector<Site> Records::read(const std::vector<store::Row>& rows) const {
  std::vector<Site> sites;
  sites.reserve(rows.size());
  for (const auto& row : rows) sites.push_back(site_from(row, secrets_));
  return sites;
}

std::vector<Site> Records::list() const {
  return read(database_.run(all_sites + "ORDER BY slug"));
}

std::vector<Site> Records::hosted() const {
  return read(database_.run(all_sites + "AND via <> '' ORDER BY slug"));
}

std::vector<Site> Records::hosted_on(std::int64_t server_id) const {
  return read(
      database_.run(all_sites + "AND $1 IN (server_id, source_id, target_id) ORDER BY slug", {server_id}));
}

std::pair<std::vector<Site>, std::int64_t> Records::page(const std::optional<std::set<std::int64_t>>& ids,
                                                         std::int64_t limit, std::int64_t offset) const {
  const std::string wanted = ids ? dump(boost::json::value_from(*ids)) : "null";
  const std::string matching =
      " FROM sites WHERE slug IS NOT NULL AND ($1 = 'null' OR id IN (SELECT CAST(value AS BIGINT) FROM "
      "json_each($1)))";
  return {read(database_.run(details + "(SELECT *" + matching +
                                 " ORDER BY slug LIMIT $2 OFFSET $3) AS sites" + joins + "ORDER BY slug",
                             {wanted, limit, offset})),
          database_.number("SELECT count(*)" + matching, {wanted}).value()};
}

std::optional<Site> Records::find(std::string_view slug) const {
  const auto rows = database_.run(all_sites + "AND slug = $1", {slug});
  return rows.empty() ? std::nullopt : std::optional(site_from(rows.front(), secrets_));
}

std::optional<Site> Records::find(std::int64_t id) const {
  const auto rows = database_.run(all_sites + "AND sites.id = $1", {id});
  return rows.empty() ? std::nullopt : std::optional(site_from(rows.front(), secrets_));
}

Site Records::get(std::int64_t id) const {
  if (auto site = find(id)) return std::move(*site);
  throw Error(404, "The site has been deleted.");
}

void Records::add(Site& site) {
  database_.transaction([&] {
    site.id = sites::add_row(database_);
    database_.run("UPDATE sites SET slug = $2 WHERE id = $1", {site.id, site.slug});
    site.database = fmt::format("site{}", site.id);
    database_.run(
        "INSERT INTO hosted_sites (site_id, status, own_domains, dev_hostname, php_version, locale, "
        "admin_user, admin_email, database_name, sealed_database_password) VALUES ($1, '', '[]', '', '', '', "
        "'', '', '', '')",
        {site.id});
    save(site);
  });
}

void Records::save(const Site& site) {
  const wordpress::Address& address = site.address;
  database_.transaction([&] {
    database_.run(
        "UPDATE sites SET url = $2, home = $2, rest_root = $3, via = $4, login = $5, sealed_password = $6, "
        "sealed_visitor_password = $7, title = $8 WHERE id = $1",
        {site.id, address.url, address.rest_root, address.via, site.login, site.sealed_password,
         site.is_staging() ? secrets_.seal(address.visitor_password) : "", site.title});
    database_.run(
        "UPDATE hosted_sites SET status = $2, own_domains = $3, dev_hostname = $4, php_version = $5, "
        "admin_user = $6, database_name = $7, locale = $8, admin_email = $9, next_domains = $10, "
        "keeps_dev_alias = $11, is_secure = $12, import_source = $13, server_id = $14, "
        "sealed_database_password = $15 WHERE site_id = $1",
        {site.id, site.status, dump(array_of(site.own_domains)), site.dev_hostname, site.php_version,
         site.admin_user, site.database, site.locale, site.admin_email, dump(array_of(site.next_domains)),
         site.keeps_dev_alias ? 1 : 0, site.is_secure ? 1 : 0, dump(site.import_source), site.server_id,
         site.sealed_database_password});
  });
}

void Records::save_switches(const Site& site) {
  database_.run("UPDATE hosted_sites SET backups_enabled = $2, offsite_enabled = $3 WHERE site_id = $1",
                {site.id, site.backups_enabled ? 1 : 0, site.offsite_enabled ? 1 : 0});
}

void Records::save_move(const Site& site) {
  database_.transaction([&] {
    if (!site.move) {
      database_.run("DELETE FROM moves WHERE site_id = $1", {site.id});
      return;
    }
    database_.run(
        "INSERT INTO moves (site_id, source_id, target_id, database_name, switched_at) VALUES ($1, $2, $3, "
        "$4, $5) ON CONFLICT (site_id) DO UPDATE SET switched_at = $5",
        {site.id, site.move->source_id, site.move->target_id, site.move->database, site.move->switched_at});
  });
}

void Records::remove(const Site& site) {
  database_.transaction([&] {
    database_.run("DELETE FROM hosted_sites WHERE site_id = $1", {site.id});
    database_.run("DELETE FROM site_health WHERE site_id = $1", {site.id});
    // Without its address, no site that is connected later is taken for it.
    database_.run("UPDATE sites SET slug = NULL, url = '', sealed_password = '' WHERE id = $1", {site.id});
  });
}

void Records::save_probe(std::int64_t id, bool up, std::optional<std::int64_t> http_status,
                         std::optional<Millis> duration) {
  database_.run(
      "INSERT INTO site_health (site_id, up, http_status, checked_at, http_ms) VALUES ($1, $2, $3, $4, $5) "
      "ON CONFLICT (site_id) DO UPDATE SET up = $2, http_status = $3, checked_at = $4, http_ms = $5",
      {id, up ? 1 : 0, http_status, now(), duration});
}

void Records::save_disk_bytes(std::int64_t id, std::int64_t bytes) {
  database_.run(
      "INSERT INTO site_health (site_id, disk_bytes) VALUES ($1, $2) "
      "ON CONFLICT (site_id) DO UPDATE SET disk_bytes = $2",
      {id, bytes});
}

void Records::save_inventory(std::int64_t id, const Object& inventory, const Object& summary) {
  database_.run(
      "INSERT INTO site_health (site_id, inventory, scan_summary, scanned_at) "
      "VALUES ($1, $2, $3, $4) ON CONFLICT (site_id) DO UPDATE "
      "SET inventory = $2, scan_summary = $3, scanned_at = $4, scan_error = NULL",
      {id, dump(inventory), dump(summary), now()});
}

void Records::save_summary(std::int64_t id, const Object& summary) {
  database_.run("UPDATE site_health SET scan_summary = $2 WHERE site_id = $1", {id, dump(summary)});
}

void Records::save_scan_error(std::int64_t id, const std::string& error) {
  database_.run(
      "INSERT INTO site_health (site_id, scan_error) VALUES ($1, $2) "
      "ON CONFLICT (site_id) DO UPDATE SET scan_error = $2",
      {id, error});
}

Object Records::inventory(std::int64_t id) const {
  const auto rows = database_.run("SELECT * FROM site_health WHERE site_id = $1", {id});
  const store::Row row = rows.empty() ? store::Row() : rows.front();
  Object inventory = members_of(json_in(row, "inventory"));
  assign(inventory, {{"scannedAt", at(row, "scanned_at")}, {"scanError", at(row, "scan_error")}});
  return inventory;
}

}  // namespace platen::hosting
