// The recipes that this panel knows: its own, and those of the signed catalog.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

struct Recipe {
  Object definition;
  bool is_local = false;
  bool is_installed = false;
  bool is_enabled = false;
  std::optional<Millis> changed_at;
  Object inputs;  ///< By id, those that are set: {value, updatedAt}.

  std::string id() const { return text_of(at(definition, "id")); }
  std::string plugin() const { return text_of(at(definition, "plugin")); }
  /// The labels of the inputs that have no value.
  Strings missing_inputs() const;
};

inline bool is_secret_input(const Json& input) {
  return at(input, "secret") != false;
}

/// By id. A local one takes the place of the catalog's.
std::vector<Recipe> known_recipes(const Platform& platform);

/// Installs it, or stores whether it is enabled.
void save_recipe(const Platform& platform, const Recipe& recipe);
/// With its inputs.
void remove_recipe(const Platform& platform, const std::string& id);
/// An empty value erases it.
void save_input(const Platform& platform, const std::string& id, const std::string& input,
                const std::string& value);

/// {url, entries, unsupported, generatedAt, fetchedAt, changedAt, error, keyId}
Object catalog_state(const Platform& platform);
/// Gives updated, unchanged, disabled, or failed, after which the last good copy stays.
std::string refresh_catalog(const Platform& platform, const Cancelled& cancelled);

}  // namespace platen::hosting
