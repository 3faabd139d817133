// Finding the one place that a find-and-replace edit means.
#pragma once

#include <string_view>

#include "content/document.h"

namespace platen::content {

/// Where `wanted` occurs within the scope. Unless that is exactly one place, throws a 409 Error whose
/// `matches` lists the places, or the near misses, as {path, text}.
Span find_once(const Document& document, Span scope, std::string_view wanted);

}  // namespace platen::content
