#pragma once

#include <filesystem>
#include <optional>

#include "base/clock.h"
#include "store/database.h"

namespace platen::hosting {

struct Plugin {
  std::int64_t id = 0;
  std::string kind = "wporg";  ///< Or zip.
  std::string slug;
  std::string name;
  std::string version;
  bool is_default = false;
  Millis created_at = 0;
};

/// The plugins on offer for new sites.
class Catalog {
 public:
  explicit Catalog(store::Database& database) : database_(database) {}

  /// By name.
  std::vector<Plugin> list() const;
  /// Throws a 404 Error.
  Plugin get(std::int64_t id) const;

  /// Throws a 409 Error if its slug is on offer.
  Plugin add(const Plugin& plugin);
  /// Offers the plugin in a zip, in place of any with its slug. Throws a 400 Error for any other file.
  Plugin add_zip(std::string_view zip);
  void save(const Plugin& plugin);
  void remove(const Plugin& plugin);

  std::string zip_of(const Plugin& plugin) const;

  /// Takes into the store the zips that a store of format 4 or earlier has beside it, as ID.zip.
  void adopt_zips(const std::filesystem::path& folder);

 private:
  void store_zip(std::int64_t id, std::string_view zip);

  store::Database& database_;
};

}  // namespace platen::hosting
