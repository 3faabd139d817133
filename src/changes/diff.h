#pragma once

#include <string>

#include "base/json.h"

namespace platen::changes {

/// A {path, from, to} for each value that differs between two states, or {path, patch} for long text.
Array diff_of(const Object& before, const Object& after, const std::string& path_prefix = {});

/// A unified diff. A very long line counts as several, broken after its tags and sentences, so that one
/// changed word does not bring a whole page with it.
std::string patch_of(std::string_view before, std::string_view after);

}  // namespace platen::changes
