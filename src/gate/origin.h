#pragma once

#include "base/settings.h"
#include "http/message.h"

namespace platen::gate {

/// Throws a 403 Error unless `Host`, and `Origin` if there is one, name this machine or are in the settings.
/// That keeps a web page from calling Platen through its visitor's browser, by DNS rebinding too.
void check_host_and_origin(const http::Headers& headers, const Settings& settings);

}  // namespace platen::gate
