#pragma once

#include <string>

namespace platen {

/// The release, such as "0.1.0".
std::string version();

}  // namespace platen
