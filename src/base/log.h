// The log, on standard error. Nothing secret may be passed here.
#pragma once

#include <string_view>

namespace platen {

void log_warning(std::string_view message);
void log_error(std::string_view message);

}  // namespace platen
