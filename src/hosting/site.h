#pragma once

#include <optional>
#include <set>

#include "base/clock.h"
#include "sites/sites.h"

namespace platen::hosting {

/// What was last seen of a site.
struct Health {
  std::optional<bool> up;
  std::optional<std::int64_t> http_status;
  std::optional<Millis> checked_at;
  std::optional<std::int64_t> http_ms;
  std::optional<std::int64_t> disk_bytes;
  std::optional<Millis> scanned_at;
  Object scan_summary;  ///< See summary_of().
};

/// A site that is on two servers, for now.
struct Move {
  std::int64_t source_id = 0;
  std::int64_t target_id = 0;
  std::string database;               ///< As it was named then.
  std::optional<Millis> switched_at;  ///< From when the source forwards.
};

/// A site as the panel knows it: one that Platen hosts, or an external one, which is only connected.
struct Site : sites::Site {
  /// What is meant, whatever a probe finds: provisioning, running, stopped, error or deleting.
  std::string status = "running";
  std::optional<Millis> created_at;
  Health health;

  // Of a hosted site.
  std::int64_t server_id = 1;
  std::string server_name;
  Strings own_domains;  ///< The first is the primary one. Without any, that is `dev_hostname`.
  std::string dev_hostname;
  Strings next_domains;  ///< Served too, while a change of domains is under way or has failed.
  bool keeps_dev_alias = true;
  bool is_secure = false;  ///< Its own domains have certificates, and its address is https.
  std::string php_version;
  std::string locale;
  std::string admin_user;
  std::string admin_email;
  std::string database;
  std::string sealed_database_password;
  Json import_source;  ///< {kind, url, importedAt} of an import or a clone.
  // Records::save() leaves these alone.
  bool backups_enabled = true;
  bool offsite_enabled = true;
  std::string mail_suspension;  ///< Why its mail is stopped, or "".
  std::optional<Move> move;

  /// It has been made in full, and is not being deleted.
  bool is_whole() const { return status == "running" || status == "stopped"; }
  bool is_staging() const { return !address.visitor_password.empty(); }
  /// Every name that it answers to, the primary one first.
  Strings domains() const;
  /// The arguments of a host action on this site, with `more`.
  Object on_host(const Object& more = {}) const;
};

/// The panel's record of each site.
class Records {
 public:
  Records(store::Database& database, const SecretBox& secrets) : database_(database), secrets_(secrets) {}

  /// By slug.
  std::vector<Site> list() const;
  std::vector<Site> hosted() const;
  /// With those that are being moved to or from it.
  std::vector<Site> hosted_on(std::int64_t server_id) const;
  /// One page of these sites, or for none of all, and how many there are in all.
  std::pair<std::vector<Site>, std::int64_t> page(const std::optional<std::set<std::int64_t>>& ids,
                                                  std::int64_t limit, std::int64_t offset) const;
  std::optional<Site> find(std::string_view slug) const;
  std::optional<Site> find(std::int64_t id) const;
  /// Throws a 404 Error if the site has been deleted.
  Site get(std::int64_t id) const;

  /// Stores a new hosted site, and gives it an id that no other site has had.
  void add(Site& site);
  /// Stores what can change of a hosted site.
  void save(const Site& site);
  /// Frees its slug and domains. Its backups, jobs and changes stay.
  void remove(const Site& site);

  void save_switches(const Site& site);
  void save_move(const Site& site);
  void save_probe(std::int64_t id, bool up, std::optional<std::int64_t> http_status,
                  std::optional<Millis> duration = std::nullopt);
  void save_disk_bytes(std::int64_t id, std::int64_t bytes);
  void save_inventory(std::int64_t id, const Object& inventory, const Object& summary);
  void save_summary(std::int64_t id, const Object& summary);
  void save_scan_error(std::int64_t id, const std::string& error);
  /// The stored inventory, with `scannedAt` and `scanError`.
  Object inventory(std::int64_t id) const;

 private:
  std::vector<Site> read(const std::vector<store::Row>& rows) const;

  store::Database& database_;
  const SecretBox& secrets_;
};

}  // namespace platen::hosting
