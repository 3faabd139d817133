#pragma once

#include "base/json.h"

namespace platen::gateway {

/// `change` laid over a tree of global styles or settings: objects by key, and lists of presets by slug.
/// A null removes a key. A `theme` list that `stored` lacks starts from `theme`, the theme's own tree, since
/// it takes the place of the theme's; a flat list goes into `custom`.
Json merge_styles(const Json& stored, const Json& change, const Json& theme);

}  // namespace platen::gateway
