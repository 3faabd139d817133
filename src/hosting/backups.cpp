#include "hosting/backups.h"

#include <boost/json/value_from.hpp>

namespace platen::hosting {
namespace {

using store::number_in;
using store::text_in;

Backup backup_from(const store::Row& row) {
  return {.id = number_in(row, "id"),
          .site_id = number_in(row, "site_id"),
          .site_slug = text_in(row, "site_slug"),
          .type = text_in(row, "type"),
          .status = text_in(row, "status"),
          .note = text_in(row, "note"),
          .url = text_in(row, "url"),
          .php_version = text_in(row, "php_version"),
          .job_id = number_in(row, "job_id"),
          .created_at = number_in(row, "created_at"),
          .wp_version = text_in(row, "wp_version"),
          .size_bytes = integer_of(at(row, "size_bytes")),
          .marks = members_of(parse_json(text_in(row, "marks"))),
          .files_present = number_in(row, "files_present") != 0,
          .server_id = number_in(row, "server_id")};
}

}  // namespace

Object Backup::on_host(const Object& more) const {
  Object arguments{{"repository", site_id}, {"backup", id}, {"sizeBytes", or_null(size_bytes)}};
  assign(arguments, more);
  return arguments;
}

std::vector<Backup> Backups::list(const Search& search) const {
  const std::string sites = search.site_ids ? dump(boost::json::value_from(*search.site_ids)) : "null";
  std::vector<Backup> backups;
  for (const auto& row :
       database_.run("SELECT backups.* FROM backups JOIN sites ON sites.id = site_id "
                     "WHERE ($1 = 'null' OR site_id IN (SELECT CAST(value AS BIGINT) FROM json_each($1))) "
                     "AND $2 IN ('', site_slug) "
                     "AND $3 IN ('', type) AND $4 IN ('', status) AND coalesce(($5 = 1) = (slug IS NULL AND "
                     "site_id <> 0), true) AND coalesce(server_id = $6, true) "
                     "ORDER BY backups.id DESC",
                     {sites, search.site_slug, search.type, search.status,
                      std::optional<std::int64_t>(search.of_deleted_site), search.server_id})) {
    backups.push_back(backup_from(row));
  }
  return backups;
}

std::optional<Backup> Backups::find(std::int64_t id) const {
  const auto rows = database_.run("SELECT * FROM backups WHERE id = $1", {id});
  return rows.empty() ? std::nullopt : std::optional(backup_from(rows.front()));
}

void Backups::add(Backup& backup) {
  backup.created_at = now();
  database_.transaction([&] {
    backup.id = database_
                    .number(
                        "INSERT INTO backups (site_id, site_slug, type, status, note, url, php_version, "
                        "job_id, created_at, wp_version, marks, server_id) VALUES ($1, $2, $3, $4, $5, $6, "
                        "$7, $8, $9, $10, $11, $12) "
                        "RETURNING id",
                        {backup.site_id, backup.site_slug, backup.type, backup.status, backup.note,
                         backup.url, backup.php_version, backup.job_id, backup.created_at, backup.wp_version,
                         dump(backup.marks), backup.server_id})
                    .value();
  });
}

void Backups::save(const Backup& backup) {
  database_.transaction([&] {
    database_.run(
        "UPDATE backups SET status = $2, size_bytes = $3, files_present = $4, server_id = $5 WHERE id = $1",
        {backup.id, backup.status, backup.size_bytes, backup.files_present ? 1 : 0, backup.server_id});
  });
}

void Backups::remove(const Backup& backup) {
  database_.run("DELETE FROM backups WHERE id = $1", {backup.id});
}

}  // namespace platen::hosting
