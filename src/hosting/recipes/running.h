// Recipes on sites. One applies where it is enabled and the stored inventory has its plugin. A staging copy
// runs none, as it would activate or release the live site's licence.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

struct Occasion {
  std::string hook;
  std::string plugin;  ///< Only the recipes for this one, if given.
  std::string recipe;  ///< Likewise.
  std::string old_url;
};

/// Runs the hook, and then "verify". A failure only warns. Gives [{recipeId, status}].
Array run_recipes(const Platform& platform, jobs::Run& run, const Site& site, const Occasion& occasion);

/// The PHP constants that the site's recipes define.
Object recipe_constants(const Platform& platform, const Site& site);

/// [{recipeId, name, plugin, status, message, output, url, checkedAt}]. `output` is what a failed step
/// printed.
Array recipe_states(const Platform& platform, const Site& site);

}  // namespace platen::hosting
