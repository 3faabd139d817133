#include "hosting/recipes/library.h"

#include <fmt/format.h>

#include <map>

#include "hosting/outside.h"
#include "hosting/recipes/definition.h"

namespace platen::hosting {
namespace {

using store::text_in;

/// The last good copy, with its state. One from another address, or under another key, does not count.
Object stored_catalog(const Platform& platform) {
  Object stored = members_of(platform.preferences.get("recipeCatalog"));
  const Json source(hash_of(platform.settings.recipe_catalog + " " + platform.settings.recipe_key));
  return stored["source"] == source ? stored : Object{{"source", source}};
}

/// Throws an Error whose message is the cause.
Object fetch_catalog(const Platform& platform, const Json& last_generated, const Cancelled& cancelled) {
  const auto [index, key_id] = fetch_signed(platform, platform.settings.recipe_catalog,
                                            platform.settings.recipe_key, "feeds.recipes_key", cancelled);
  const auto generated = parse_date(text_of(at(index, "generatedAt")));
  if (!at(index, "entries").is_array() || !generated) throw Error(502, "it is not {generatedAt, entries}");
  if (generated < parse_date(text_of(last_generated))) throw Error(502, "it is older than the copy in use");

  Array recipes;
  for (const Json& entry : at(index, "entries").get_array()) {
    try {
      check_recipe(members_of(entry));
      recipes.push_back(entry);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is counted as unsupported.
    }
  }
  return {{"recipes", recipes},
          {"unsupported", at(index, "entries").get_array().size() - recipes.size()},
          {"generatedAt", at(index, "generatedAt")},
          {"keyId", key_id}};
}

}  // namespace

Strings Recipe::missing_inputs() const {
  Strings labels;
  for (const Json& input : items_of(at(definition, "inputs"))) {
    if (!inputs.contains(text_of(at(input, "id")))) labels.push_back(text_of(at(input, "label")));
  }
  return labels;
}

std::vector<Recipe> known_recipes(const Platform& platform) {
  std::map<std::string, Recipe> by_id;
  const Object catalog = stored_catalog(platform);
  for (const Json& entry : items_of(at(catalog, "recipes"))) {
    by_id[text_of(at(entry, "id"))] = {.definition = entry.as_object(),
                                       .changed_at = integer_of(at(catalog, "changedAt"))};
  }
  for (const auto& row : platform.database.run("SELECT * FROM recipes")) {
    const Json local = store::json_in(row, "definition");
    if (local.is_null() && !by_id.contains(text_in(row, "id"))) continue;
    Recipe& recipe = by_id[text_in(row, "id")];
    if (local.is_object()) {
      recipe = {.definition = local.get_object(),
                .is_local = true,
                .changed_at = store::number_in(row, "changed_at")};
    }
    recipe.is_installed = true;
    recipe.is_enabled = store::number_in(row, "enabled") != 0;
    for (const auto& input :
         platform.database.run("SELECT * FROM recipe_inputs WHERE recipe_id = $1", {recipe.id()})) {
      if (const auto value = platform.secrets.open(text_in(input, "sealed_value"))) {
        recipe.inputs[text_in(input, "input")] =
            Object{{"value", *value}, {"updatedAt", at(input, "updated_at")}};
      }
    }
  }
  std::vector<Recipe> recipes;
  recipes.reserve(by_id.size());
  for (auto& entry : by_id) recipes.push_back(std::move(entry.second));
  return recipes;
}

void save_recipe(const Platform& platform, const Recipe& recipe) {
  platform.database.run(
      "INSERT INTO recipes VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE SET enabled = $2, definition = "
      "$3, changed_at = $4",
      {recipe.id(), recipe.is_enabled ? 1 : 0, dump(recipe.is_local ? Json(recipe.definition) : Json()),
       recipe.changed_at.value_or(now())});
}

void remove_recipe(const Platform& platform, const std::string& id) {
  platform.database.run("DELETE FROM recipes WHERE id = $1", {id});
}

void save_input(const Platform& platform, const std::string& id, const std::string& input,
                const std::string& value) {
  platform.database.transaction([&] {
    platform.database.run("DELETE FROM recipe_inputs WHERE recipe_id = $1 AND input = $2", {id, input});
    if (!value.empty()) {
      platform.database.run("INSERT INTO recipe_inputs VALUES ($1, $2, $3, $4)",
                            {id, input, platform.secrets.seal(value), now()});
    }
  });
}

Object catalog_state(const Platform& platform) {
  const Object stored = stored_catalog(platform);
  const auto url = http::Url::parse(platform.settings.recipe_catalog);
  Object state{{"url", or_null(url ? url->origin() + url->path : "")},
               {"entries", items_of(at(stored, "recipes")).size()},
               {"unsupported", integer_of(at(stored, "unsupported")).value_or(0)}};
  for (const char* name : {"generatedAt", "fetchedAt", "changedAt", "error", "keyId"}) {
    state[name] = at(stored, name);
  }
  return state;
}

std::string refresh_catalog(const Platform& platform, const Cancelled& cancelled) {
  if (platform.settings.recipe_catalog.empty()) return "disabled";
  Object stored = stored_catalog(platform);
  std::string outcome = "failed";
  try {
    const Object fetched = fetch_catalog(platform, at(stored, "generatedAt"), cancelled);
    outcome = at(fetched, "recipes") == at(stored, "recipes") ? "unchanged" : "updated";
    assign(stored, fetched);
    assign(stored, {{"fetchedAt", now()}, {"error", nullptr}});
    if (outcome == "updated") stored["changedAt"] = now();
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    stored["error"] = fmt::format("The catalog cannot be used: {}.", error.what());
  }
  platform.preferences.set({{"recipeCatalog", stored}});
  return outcome;
}

}  // namespace platen::hosting
