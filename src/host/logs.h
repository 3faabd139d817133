#pragma once

#include <functional>
#include <vector>

#include "base/text.h"
#include "host/machine.h"

namespace platen::host {

/// The last lines of some files, given oldest first, of which only the ends are read. `shown` may reword each
/// line, or leave it out by giving "".
Strings last_lines(const std::vector<Path>& files, std::size_t count,
                   const std::function<std::string(const std::string&)>& shown = {});

/// Those of the site's PHP, oldest first.
std::vector<Path> php_logs(const Machine& machine, const SiteFolder& site);

}  // namespace platen::host
