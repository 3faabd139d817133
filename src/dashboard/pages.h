#pragma once

#include <optional>

#include "http/server.h"

namespace platen::dashboard {

/// One of the dashboard's files or, for any other path that a browser goes to, its one page.
std::optional<http::Response> serve(const http::Request& request);

}  // namespace platen::dashboard
