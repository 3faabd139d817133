#pragma once

#include "base/secrets.h"
#include "store/database.h"

namespace platen::hosting {

/// What /api/settings sets. Unlike platen.toml, these are in the store, and apply at once.
class Preferences {
 public:
  Preferences(store::Database& database, const SecretBox& secrets) : database_(database), secrets_(secrets) {}

  /// The schema of each, as a JSON object. Its "default" holds until another value is set.
  static const Object& schemas();

  /// A value that was never set and has no default is null. Platen also keeps notes of its own here.
  Json get(const std::string& name) const;
  std::int64_t number(const std::string& name) const { return integer_of(get(name)).value_or(0); }
  void set(const Object& values);

 private:
  store::Database& database_;
  const SecretBox& secrets_;
};

}  // namespace platen::hosting
