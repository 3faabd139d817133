#pragma once

#include <functional>

namespace platen {

/// Asked during long work: whether the caller has stopped waiting. An empty one means never.
using Cancelled = std::function<bool()>;

}  // namespace platen
