// Recipes, their inputs and their catalog.
#include <fmt/format.h>

#include <algorithm>

#include "hosting/inventory_view.h"
#include "hosting/recipes/definition.h"
#include "hosting/recipes/library.h"
#include "hosting/recipes/running.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Recipe;

/// The end of a shorter secret would give away too much of it.
constexpr std::size_t shortest_with_tail = 12;

Recipe recipe_of(const Call& call) {
  for (Recipe& recipe : hosting::known_recipes(call.platform())) {
    if (recipe.id() == call.text("id")) return std::move(recipe);
  }
  throw Error(404, fmt::format("There is no recipe {}.", call.text("id")), "GET /api/recipes lists them.");
}

Recipe installed_recipe(const Call& call) {
  Recipe recipe = recipe_of(call);
  if (!recipe.is_installed) {
    throw Error(409, fmt::format("The recipe {} is not installed.", recipe.id()), "Install it first.");
  }
  return recipe;
}

/// By plugin, the hosted sites that have it, of those that the caller reaches.
std::multimap<std::string, hosting::Site> sites_by_plugin(const Call& call) {
  std::multimap<std::string, hosting::Site> sites;
  for (const auto& site : call.platform().records.hosted()) {
    for (const auto& component : hosting::components_in(call.platform().records.inventory(site.id))) {
      if (component.kind == "plugin" && call.reaches(site.id)) sites.emplace(component.slug(), site);
    }
  }
  return sites;
}

Object describe_input(const Call& call, const Recipe& recipe, const Json& input) {
  const Json& stored = at(recipe.inputs, text_of(at(input, "id")));
  std::string display = text_of(at(stored, "value"));
  if (const auto length = count_characters(display); hosting::is_secret_input(input) && length > 0) {
    display = "•••" + (length >= shortest_with_tail ? display.substr(byte_offset(display, length - 4)) : "");
  }
  return {{"id", at(input, "id")},
          {"label", at(input, "label")},
          {"hint", at(input, "hint")},
          {"secret", hosting::is_secret_input(input)},
          {"constant", at(input, "constant")},
          {"set", !stored.is_null()},
          {"display", or_null(call.has(Level::full) && !call.caller().sites ? display : "")},
          {"updatedAt", at(stored, "updatedAt")}};
}

Object describe(const Call& call, const Recipe& recipe, std::size_t sites) {
  const Object& definition = recipe.definition;
  Object hooks;
  for (const auto& hook : hosting::hook_names()) hooks[hook] = items_of(at(definition, "hooks", hook)).size();
  return {{"id", recipe.id()},
          {"name", at(definition, "name")},
          {"plugin", recipe.plugin()},
          {"version", at(definition, "version")},
          {"description", at(definition, "description")},
          {"vendorUrl", at(definition, "vendorUrl")},
          {"source", recipe.is_local ? "local" : "catalog"},
          {"installed", recipe.is_installed},
          {"enabled", recipe.is_enabled},
          {"changedAt", or_null(recipe.changed_at)},
          {"sites", sites},
          {"inputs", array_from(items_of(at(definition, "inputs")),
                                [&](const Json& input) { return describe_input(call, recipe, input); })},
          {"hooks", hooks}};
}

Reply list_recipes(Call& call) {
  const auto sites = sites_by_plugin(call);
  return {.body =
              Object{{"items", array_from(hosting::known_recipes(call.platform()), [&](const Recipe& recipe) {
                        return describe(call, recipe, sites.count(recipe.plugin()));
                      })}}};
}

/// Makes a change to a recipe, and has each site whose constants that changes reconciled. Answers with the
/// recipe, unless it is gone.
Reply changing(const Call& call, const std::string& id, const std::function<void()>& change) {
  const hosting::Platform& platform = call.platform();
  const auto sites = platform.records.hosted();
  platform.database.transaction([&] {
    const Array before =
        array_from(sites, [&](const auto& site) { return hosting::recipe_constants(platform, site); });
    change();
    for (std::size_t index = 0; index < sites.size(); ++index) {
      if (before[index] != hosting::recipe_constants(platform, sites[index])) {
        platform.jobs.add_once(
            hosting::for_site(call.order("site.reconcile", "Apply the constants of recipes"), sites[index]));
      }
    }
  });
  const auto recipes = hosting::known_recipes(platform);
  const auto recipe = std::ranges::find(recipes, id, &Recipe::id);
  return {.body = Object{{"recipe", recipe == recipes.end()
                                        ? Json()
                                        : Json(describe(call, *recipe,
                                                        sites_by_plugin(call).count(recipe->plugin())))}}};
}

Reply save(const Call& call, Recipe recipe, bool enabled) {
  recipe.is_enabled = enabled;
  return changing(call, recipe.id(), [&] { hosting::save_recipe(call.platform(), recipe); });
}

Reply add_local(Call& call) {
  hosting::check_recipe(members_of(call.input("recipe")));
  return save(call, {.definition = members_of(call.input("recipe")), .is_local = true}, true);
}

Reply uninstall(Call& call) {
  // One that has left the catalog may still have its inputs here.
  if (!call.platform().database.number("SELECT 1 FROM recipes WHERE id = $1", {call.text("id")})) {
    recipe_of(call);
  }
  return changing(call, call.text("id"), [&] { hosting::remove_recipe(call.platform(), call.text("id")); });
}

Reply set_input(Call& call) {
  const Recipe recipe = installed_recipe(call);
  if (std::ranges::none_of(items_of(at(recipe.definition, "inputs")),
                           [&](const Json& input) { return at(input, "id") == call.input("input"); })) {
    throw Error(404, fmt::format("The recipe {} has no input {}.", recipe.id(), call.text("input")),
                "GET /api/recipes lists its inputs.");
  }
  // A key is mostly pasted, with whatever was around it.
  const std::string value = trim(call.text("value"));
  if (value.empty() && call.request().method == "PUT") {
    throw Error(400, "The value is empty.", "To erase one, use DELETE.");
  }
  return changing(call, recipe.id(),
                  [&] { hosting::save_input(call.platform(), recipe.id(), call.text("input"), value); });
}

Reply refresh_catalog(Call& call) {
  const std::string outcome = hosting::refresh_catalog(call.platform(), call.request().cancelled);
  return {.body = Object{{"outcome", outcome}, {"catalog", hosting::catalog_state(call.platform())}}};
}

Reply list_on_site(Call& call) {
  Array states = hosting::recipe_states(call.platform(), call.site());
  for (Json& state : states) {
    if (!call.has(Level::manage)) state.as_object().erase("output");
  }
  return {.body = Object{{"items", states}}};
}

Reply apply(Call& call) {
  if (call.site().is_staging()) {
    throw Error(409, "A staging copy runs no recipe, as it would take the live site's licence.",
                "They run when it goes live.");
  }
  return call.start_job("wp.recipes", "Run the hook " + call.text("hook"), call.body());
}

const std::string names =
    R"({"id": {"type": "string", "maxLength": 100}, "input": {"type": "string", "maxLength": 40}})";

}  // namespace

Declarations recipe_operations() {
  return {
      {.endpoint = "GET /api/recipes",
       .summary = "List the recipes, which activate plugins' licences, and which of their inputs are set.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{items: [{id, plugin, installed, enabled, inputs, …}], total}",
       .list = "items",
       .handler = list_recipes},
      {.endpoint = "POST /api/recipes/local",
       .summary = "Store and enable a recipe of your own, in place of any with its id.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .body =
           R"j({"recipe": {"type": "object", "description": "{type: 'plugin-recipe', typeVersion: 1, id, name, plugin, inputs: [{id, label, hint, secret, constant}], hooks: {afterInstall, afterUrlChange, beforeRemove, verify}}. A hook lists steps {run: 'wp', args} or {run: 'php', code}, with label, optional and expect. args take {{inputs.ID}}, {{plugin}}, {{url}}, {{oldUrl}} and {{newUrl}}."}})j",
       .required = {"recipe"},
       .returns = "{recipe}",
       .whole_panel = true,
       .handler = add_local},
      {.endpoint = "GET /api/recipes/:id/definition",
       .summary = "Show a recipe's JSON.",
       .level = Level::read,
       .tool = Tool::get,
       .parameters = names,
       .returns = "The recipe, as it is given",
       .handler = [](Call& call) { return Reply{.body = recipe_of(call).definition}; }},
      {.endpoint = "POST /api/recipes/:id/install",
       .summary = "Use a recipe of the catalog, and follow its new versions.",
       .level = Level::full,
       .tool = Tool::change,
       .parameters = names,
       .returns = "{recipe}",
       .whole_panel = true,
       .handler = [](Call& call) { return save(call, recipe_of(call), true); }},
      {.endpoint = "DELETE /api/recipes/:id/install",
       .summary = "Stop using a recipe, and erase its inputs. A local one is erased too.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .parameters = names,
       .returns = "{recipe}, null if it is gone",
       .whole_panel = true,
       .handler = uninstall},
      {.endpoint = "PUT /api/recipes/:id/enabled",
       .summary = "Switch an installed recipe on or off.",
       .level = Level::full,
       .tool = Tool::change,
       .parameters = names,
       .body = R"({"enabled": {"type": "boolean"}})",
       .required = {"enabled"},
       .returns = "{recipe}",
       .whole_panel = true,
       .handler = [](Call& call) { return save(call, installed_recipe(call), call.flag("enabled")); }},
      {.endpoint = "PUT /api/recipes/:id/inputs/:input",
       .summary = "Store an input of a recipe, such as a licence key. A secret one is never shown again.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .parameters = names,
       .body = R"({"value": {"type": "string", "maxLength": 500}})",
       .required = {"value"},
       .returns = "{recipe}",
       .whole_panel = true,
       .handler = set_input},
      {.endpoint = "DELETE /api/recipes/:id/inputs/:input",
       .summary = "Erase an input of a recipe.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .parameters = names,
       .returns = "{recipe}",
       .whole_panel = true,
       .handler = set_input},
      {.endpoint = "GET /api/catalog",
       .summary = "Show the state of the signed catalog of recipes.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{url, entries, unsupported, fetchedAt, error, …}",
       .handler = [](Call& call) { return Reply{.body = hosting::catalog_state(call.platform())}; }},
      {.endpoint = "POST /api/catalog/refresh",
       .summary = "Fetch the catalog of recipes now. If that fails, the last good copy stays.",
       .level = Level::manage,
       .tool = Tool::change,
       .returns = "{outcome: updated, unchanged, failed or disabled, catalog}",
       .whole_panel = true,
       .per_minute = 30,
       .handler = refresh_catalog},
      {.endpoint = "GET /api/sites/:slug/wp/recipes",
       .summary = "Show how each recipe last fared on a site.",
       .level = Level::read,
       .tool = Tool::get,
       .needs = Needs::hosted,
       .returns = "{items: [{recipeId, plugin, status, message, …}], total}",
       .list = "items",
       .handler = list_on_site},
      {.endpoint = "POST /api/sites/:slug/wp/recipes/apply",
       .summary = "Activate or verify the licences of a site's plugins.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::hosted,
       .jobs = Jobs::always,
       .body = R"({"recipeId": {"type": "string", "description": "Left out, all that apply."},
                   "hook": {"type": "string", "enum": ["afterInstall", "verify"], "default": "afterInstall"}})",
       .handler = apply},
  };
}

}  // namespace platen::panel
