#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/json.h"

namespace valijson {
class Schema;
}

namespace platen {

/// A JSON Schema for an object of named inputs.
class Schema {
 public:
  /// Adds the `type` and `properties` that clients insist on. Throws if the schema is broken.
  explicit Schema(const Object& definition);

  const Object& json() const { return json_; }
  bool declares(std::string_view property) const;

  /// Reads the input as WordPress would ("5" as 5, "true" as true, "a,b" as a list), changing it in place.
  /// Returns why it does not fit, if it does not.
  std::optional<std::string> conform(Object& input) const;
  /// Gives each input that was left out its default, if it has one.
  void add_defaults(Object& input) const;

 private:
  Object json_;
  std::shared_ptr<const valijson::Schema> compiled_;
};

/// The conversions of Schema::conform, without the check.
void coerce(const Json& schema, Json& value);

}  // namespace platen
