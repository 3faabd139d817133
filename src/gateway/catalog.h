#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gateway/ability.h"

namespace platen::gateway {

using SharedAbility = std::shared_ptr<const Ability>;

/// The abilities that one call can reach: Platen's own and the site's, under the allow-list.
class Catalog {
 public:
  explicit Catalog(Call& call) : call_(call) {}

  /// Those that every site has.
  std::vector<SharedAbility> common() const;
  /// Those of the call's site.
  std::vector<SharedAbility> all(sites::Age age) const;

  /// By either form of its name. Throws not_available() after asking the site once more.
  SharedAbility get(const std::string& name) const;
  /// One of the site's own by its slash name, or null.
  SharedAbility find_native(const std::string& name) const;

 private:
  bool is_allowed(std::string_view name, std::string_view category) const;
  std::vector<SharedAbility> built_in(bool with_shop) const;
  std::vector<SharedAbility> native(sites::Age age) const;

  Call& call_;
};

Error not_available(const Strings& near_names);

}  // namespace platen::gateway
