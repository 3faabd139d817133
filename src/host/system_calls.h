#pragma once

// Filters of system calls, as bubblewrap reads them.

#include <string>

namespace platen::host {

/// For a site's code.
std::string site_filter();

/// Under this nothing can read a link, and so nothing can follow one by itself where the kernel will not.
std::string linkless_filter();

}  // namespace platen::host
