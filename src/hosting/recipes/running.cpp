#include "hosting/recipes/running.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "hosting/inventory.h"
#include "hosting/inventory_view.h"
#include "hosting/recipes/definition.h"
#include "hosting/recipes/library.h"
#include "hosting/runtime.h"
#include "hosting/site_code.h"

namespace platen::hosting {
namespace {

constexpr std::chrono::minutes time_for_a_step{3};

struct Applicable {
  Recipe recipe;
  Object obstacle;  ///< {status, message}, if it cannot run.
};

std::vector<Applicable> recipes_for(const Platform& platform, const Site& site) {
  std::vector<Applicable> found;
  for (Recipe& recipe : known_recipes(platform)) {
    const auto plugin = recipe.is_enabled
                            ? find_component(platform.records.inventory(site.id), "plugin", recipe.plugin())
                            : std::nullopt;
    if (!plugin) continue;
    Object obstacle;
    if (const Strings missing = recipe.missing_inputs(); !missing.empty()) {
      obstacle = {{"status", "not-set-up"}, {"message", fmt::format("It needs: {}.", join(missing, ", "))}};
    } else if (at(plugin->stored, "status") == "inactive") {
      obstacle = {{"status", "inactive"}, {"message", "The plugin is not active."}};
    }
    found.push_back({std::move(recipe), obstacle});
  }
  return found;
}

std::string without_secrets(std::string text, const Recipe& recipe) {
  for (const Json& input : items_of(at(recipe.definition, "inputs"))) {
    if (is_secret_input(input)) {
      boost::algorithm::ireplace_all(text, text_of(at(recipe.inputs, text_of(at(input, "id")), "value")),
                                     "•••");
    }
  }
  return text;
}

/// Values reach the command in its environment, and never become PHP.
Object command_for(const Json& step, const Recipe& recipe, const Site& site, const Occasion& occasion) {
  const std::string& url = site.address.url;
  const std::string old_url = occasion.old_url.empty() ? url : occasion.old_url;
  Object values{{"plugin", recipe.plugin()}, {"url", url}, {"oldUrl", old_url}, {"newUrl", url}};
  Object environment{{"WPL7_SITE_URL", url}, {"WPL7_OLD_URL", old_url}, {"WPL7_NEW_URL", url}};
  for (const auto& [id, input] : recipe.inputs) {
    values["inputs." + std::string(id)] =
        environment["WPL7_INPUT_" + boost::algorithm::to_upper_copy(std::string(id))] = at(input, "value");
  }
  Strings words{"eval", text_of(at(step, "code"))};
  if (at(step, "run") == "wp") {
    words = texts_of(at(step, "args"));
    for (auto& word : words) word = expand(word, values);
  }
  Object command = wp_command(words);
  assign(command, {{"environment", environment}, {"asAdministrator", true}});
  return command;
}

/// Returns the failure of the first step that is not optional.
std::optional<Error> run_hook(const Platform& platform, jobs::Run& run, const Site& site,
                              const Recipe& recipe, const std::string& hook, const Occasion& occasion) {
  int number = 0;
  for (const Json& step : items_of(at(recipe.definition, "hooks", hook))) {
    ++number;
    const std::string label =
        is_blank(at(step, "label")) ? fmt::format("Step {} of {}", number, hook) : text_of(at(step, "label"));
    run.info(fmt::format("{}: {}", text_of(at(recipe.definition, "name")), label));
    Error failure(504, fmt::format("\"{}\" was stopped before it had finished.", label));
    try {
      const Printed printed = run_in_site(platform, site, command_for(step, recipe, site, occasion), {},
                                          after(time_for_a_step, run.cancelled()));
      if (printed.exit_code == 0 && expectation_of(step).occurs_in(printed.output)) continue;
      const std::string said =
          shorten(valid_utf8(trim(without_secrets(printed.output + "\n" + printed.errors, recipe))), 2000);
      failure = Error(502, printed.exit_code == 0
                               ? fmt::format("\"{}\" did not print what was expected.", label)
                               : fmt::format("\"{}\" failed (exit code {}).", label, printed.exit_code))
                    .with("output", Json(said));
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): `failure` says so.
    }
    run.warn(is_true(at(step, "optional")) ? "An optional step failed."
                                           : fmt::format("The recipe {} failed.", recipe.id()),
             failure);
    if (!is_true(at(step, "optional"))) return failure;
  }
  return std::nullopt;
}

/// Takes {hook, recipeId}.
Json apply(const Platform& platform, jobs::Run& run) {
  const Site site = begin_on_site(platform, run);
  note_inventory(platform, run, site);
  const Array outcomes =
      run_recipes(platform, run, site,
                  {.hook = text_of(run.parameter("hook")), .recipe = text_of(run.parameter("recipeId"))});
  const Object result{{"recipes", outcomes}};
  if (outcomes.empty()) {
    throw Error(409, "No such recipe is enabled for a plugin that the site has.",
                "GET /api/recipes lists them.");
  }
  for (const Json& outcome : outcomes) {
    if (at(outcome, "status") == "failed") {
      throw Error(502, fmt::format("The recipe {} failed.", text_of(at(outcome, "recipeId"))),
                  "The log says why.")
          .with("result", result);
    }
  }
  return result;
}

}  // namespace

Array run_recipes(const Platform& platform, jobs::Run& run, const Site& site, const Occasion& occasion) {
  Array outcomes;
  if (site.is_staging()) return outcomes;
  for (const auto& [recipe, obstacle] : recipes_for(platform, site)) {
    if ((!occasion.plugin.empty() && recipe.plugin() != occasion.plugin) ||
        (!occasion.recipe.empty() && recipe.id() != occasion.recipe)) {
      continue;
    }
    Object outcome = obstacle;
    if (obstacle.empty()) {
      const bool releases = occasion.hook == "beforeRemove";
      if (!releases) refresh_runtime(platform, site);  // For its constants.
      auto failure = run_hook(platform, run, site, recipe, occasion.hook, occasion);
      if (!failure && !releases && occasion.hook != "verify") {
        failure = run_hook(platform, run, site, recipe, "verify", occasion);
      }
      outcome = {{"status", failure    ? "failed"
                            : releases ? "released"
                                       : "active"},
                 {"url", site.address.url},
                 {"checkedAt", now()}};
      if (failure) {
        assign(outcome, {{"message", failure->what()}, {"output", at(failure->details(), "output")}});
      }
      platform.database.run(
          "INSERT INTO recipe_runs SELECT $1, id, $3 FROM recipes WHERE id = $2 ON CONFLICT (site_id, "
          "recipe_id) DO UPDATE SET outcome = $3",
          {site.id, recipe.id(), dump(outcome)});
    } else {
      run.warn(fmt::format("The recipe {} was not run. {}", recipe.id(), text_of(at(obstacle, "message"))));
    }
    outcomes.emplace_back(Object{{"recipeId", recipe.id()}, {"status", outcome["status"]}});
  }
  return outcomes;
}

Object recipe_constants(const Platform& platform, const Site& site) {
  Object constants;
  if (site.is_staging()) return constants;
  for (const auto& [recipe, obstacle] : recipes_for(platform, site)) {
    for (const Json& input : items_of(at(recipe.definition, "inputs"))) {
      if (!is_blank(at(input, "constant")) && recipe.missing_inputs().empty()) {
        constants[text_of(at(input, "constant"))] = at(recipe.inputs, text_of(at(input, "id")), "value");
      }
    }
  }
  return constants;
}

Array recipe_states(const Platform& platform, const Site& site) {
  return array_from(recipes_for(platform, site), [&](const Applicable& one) {
    Object state{{"recipeId", one.recipe.id()},
                 {"name", at(one.recipe.definition, "name")},
                 {"plugin", one.recipe.plugin()},
                 {"status", "unknown"},
                 {"message", nullptr},
                 {"url", nullptr},
                 {"checkedAt", nullptr}};
    const auto runs = platform.database.run(
        "SELECT outcome FROM recipe_runs WHERE site_id = $1 AND recipe_id = $2", {site.id, one.recipe.id()});
    assign(state, one.obstacle.empty() && !runs.empty() ? members_of(store::json_in(runs.front(), "outcome"))
                                                        : one.obstacle);
    return state;
  });
}

void add_recipe_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "wp.recipes",
                   .label = "Run recipes",
                   .description = "Activates or verifies the licences of a site's plugins.",
                   .work = bound(platform, apply),
                   .withheld = true});
}

}  // namespace platen::hosting
