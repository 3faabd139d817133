#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/secrets.h"
#include "store/database.h"
#include "wordpress/client.h"

namespace platen::sites {

struct Site {
  std::int64_t id = 0;  ///< Never passes to another site, as a slug can.
  std::string slug;
  std::string title;
  wordpress::Address address;
  std::string login;
  std::string sealed_password;

  bool is_hosted() const { return !address.via.empty(); }
};

/// From a row of the table `sites`.
Site site_from(const store::Row& row, const SecretBox& secrets);

/// The connected sites.
class Sites {
 public:
  Sites(store::Database& database, const SecretBox& secrets) : database_(database), secrets_(secrets) {}

  std::vector<Site> list() const;
  std::optional<Site> find(std::string_view slug) const;
  /// Throws a 404 Error that lists the sites there are.
  Site get(std::string_view slug) const;

  /// Stores the site with `password` encrypted. With id 0 it is a new one, unless a site at the same
  /// address was once disconnected: that one comes back, with its changes and keys.
  Site save(Site site, const std::string& password);
  /// Forgets the site's credential and frees its slug.
  void disconnect(const Site& site);

  wordpress::Credential credential(const Site& site) const;

  /// Encrypts those that a store before format 6 kept in the clear.
  void seal_visitor_passwords();

 private:
  store::Database& database_;
  const SecretBox& secrets_;
};

/// The site with this slug. Throws a 404 Error that lists the choices.
Site choose(const std::vector<Site>& sites, std::string_view slug);
/// A sentence that names the sites, or says how to connect the first.
std::string describe_choices(const std::vector<Site>& sites);

/// Stores an empty site, and gives its id, which no other site has had.
std::int64_t add_row(store::Database& database);

}  // namespace platen::sites
