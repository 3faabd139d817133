#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace platen {

/// The indexes of up to `count` texts that have some of the words of an English query, the best first. A word
/// counts for more the fewer texts have it, and its ending does not count.
std::vector<std::size_t> closest_texts(std::string_view query, const Strings& texts, std::size_t count);

}  // namespace platen
