#pragma once

#include <string>

namespace platen {

/// The release, such as "0.1.0".
std::string version();

/// The commit that a release was built from, or "".
std::string commit();

}  // namespace platen
