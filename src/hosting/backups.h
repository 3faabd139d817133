#pragma once

#include <optional>
#include <set>

#include "base/clock.h"
#include "base/text.h"
#include "store/database.h"

namespace platen::hosting {

struct Backup {
  std::int64_t id = 0;
  std::int64_t site_id = 0;  ///< Which also names its repository.
  std::string site_slug;
  std::string type;
  std::string status = "creating";  ///< Then complete or failed. While it is being erased: deleting.
  std::string note;
  std::string url;
  std::string php_version;
  std::int64_t job_id = 0;
  Millis created_at = 0;
  std::string wp_version;
  std::optional<std::int64_t> size_bytes;
  Object marks;                ///< The highest id of the orders, users and comments in it.
  bool files_present = true;   ///< Otherwise only its copies are left.
  std::int64_t server_id = 1;  ///< Where its files are.

  bool is_of_panel() const { return site_id == 0; }

  /// The arguments of a host action on this backup, with `more`.
  Object on_host(const Object& more = {}) const;
};

/// The record of each backup.
class Backups {
 public:
  /// What is empty matches any.
  struct Search {
    std::optional<std::set<std::int64_t>> site_ids;
    std::string site_slug;
    std::string type;
    std::string status;
    std::optional<bool> of_deleted_site;
    std::optional<std::int64_t> server_id;
  };

  explicit Backups(store::Database& database) : database_(database) {}

  /// Newest first.
  std::vector<Backup> list(const Search& search) const;
  std::vector<Backup> of_site(std::int64_t site_id) const { return list({.site_ids = std::set{site_id}}); }
  std::optional<Backup> find(std::int64_t id) const;

  void add(Backup& backup);
  /// Stores its status, its size and whether and where its files are present.
  void save(const Backup& backup);
  void remove(const Backup& backup);

 private:
  store::Database& database_;
};

}  // namespace platen::hosting
