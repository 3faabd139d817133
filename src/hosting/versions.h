#pragma once

#include <string_view>

namespace platen::hosting {

/// Negative, 0 or positive, as PHP's version_compare(), except that 1.0 and 1.0.0 are the same.
int compare_versions(std::string_view left, std::string_view right);

}  // namespace platen::hosting
