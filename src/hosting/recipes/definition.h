// The JSON of a recipe, which says how a plugin's licence is activated.
#pragma once

#include "base/json.h"
#include "base/pattern.h"

namespace platen::hosting {

const Strings& hook_names();

/// Throws a 400 Error that names the part at fault.
void check_recipe(const Object& recipe);

/// What a step's output must match.
Pattern expectation_of(const Json& step);
/// The word with each {{name}} replaced by its value, once. Throws a 400 Error for a name that has none.
std::string expand(std::string_view word, const Object& values);

}  // namespace platen::hosting
