// What WordPress kept of a write.
#pragma once

#include <optional>

#include "changes/kinds.h"

namespace platen::changes {

/// Whether `stored` holds what `sent` meant, in whatever bytes. Keys that only `stored` has do not count.
bool holds(const Json& stored, const Json& sent, std::string_view field = {});

/// A {path, reason} for each value in `sent` that `stored` does not hold. Both are plain_fields().
/// `accepted` is what the route takes, if that is known.
Array find_not_applied(const Kind& kind, const Object& sent, const Object& stored,
                       const std::optional<Object>& accepted);

}  // namespace platen::changes
