// Finding a post type, and an item of one, from what a model calls them.
#pragma once

#include "gate/call.h"

namespace platen::gateway {

struct PostType {
  std::string slug;
  changes::Target collection;

  /// Throws a 400 Error for an id that this type cannot have.
  changes::Target item(const Json& id) const;
  Error not_found(const Json& id) const;
};

/// By slug, REST base or label. Throws a 400 Error that lists the types, or names the ability to use for one
/// that is not content.
PostType find_post_type(gate::Call& call, const std::string& name);

/// The type of the item with this id. Throws a 404 Error if there is none.
PostType post_type_of(gate::Call& call, const Json& id);

}  // namespace platen::gateway
