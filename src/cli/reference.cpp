// The reference pages, written from the declarations that the program itself runs on.
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "gateway/ability.h"

namespace platen::cli {
namespace {

std::string describe_input(const std::string& name, const Json& schema, bool required) {
  std::string type = text_of(at(schema, "type"));
  if (type == "array") type = "array of " + text_of(at(schema, "items", "type"));
  if (!at(schema, "enum").is_null()) type = join(texts_of(at(schema, "enum")), ", ");
  return trim(fmt::format("- `{}` ({}{}) {}", name, type, required ? "; required" : "",
                          text_of(at(schema, "description"))));
}

void print_ability(const gateway::Ability& ability) {
  Strings facts;
  if (!ability.rest.empty()) facts.push_back(fmt::format("Route: `{}`.", ability.rest));
  if (!ability.capability.empty()) facts.push_back(fmt::format("Capability: `{}`.", ability.capability));
  facts.emplace_back(ability.effect == gate::Effect::read      ? "Level: read."
                     : ability.effect == gate::Effect::depends ? "Level: read or manage."
                                                               : "Level: manage.");
  if (ability.inputs_from_route) facts.emplace_back("It also takes the route's own parameters.");
  print(fmt::format("\n### {}\n\n{}\n\n{}", ability.hyphen_name(), ability.description, join(facts, " ")));

  const Json schema = ability.input_schema(nullptr);
  Strings inputs;
  Strings options;
  for (const auto& [name, input] : members_of(at(schema, "properties"))) {
    if (gate::write_options().contains(name) || name == "_fields" || name == "offset") {
      options.push_back(fmt::format("`{}`", std::string_view(name)));
    } else {
      inputs.push_back(describe_input(name, input, contains(ability.required, name)));
    }
  }
  if (!options.empty()) inputs.push_back("- Options: " + join(options, ", "));
  if (!inputs.empty()) print("\n" + join(inputs, "\n"));
}

void print_abilities() {
  print(
      "# Abilities\n\n`platen reference abilities` writes this page. Those with a `/wc/` route exist only "
      "while WooCommerce is\n"
      "active. [The gateway](gateway.md) explains the options of reads, and [safe changes](changes.md) those "
      "of writes.");
  Strings groups;
  for (const auto& ability : gateway::built_in_abilities()) groups = united(groups, {ability.group});
  for (const auto& group : groups) {
    print("\n## " + group);
    for (const auto& ability : gateway::built_in_abilities()) {
      if (ability.group == group) print_ability(ability);
    }
  }
}

void print_settings() {
  print(
      "# Settings\n\n`platen reference settings` writes this page. Settings are read at start from "
      "`platen.toml` in the data\n"
      "folder. An environment variable overrides each one; there, a list has commas between its entries.\n\n"
      "```toml\n[gateway]\nnamespaces = [\"blu/\", \"woocommerce/\", \"platen/\", \"my-plugin/\"]\n```\n\n"
      "| Setting | Variable | Default | Meaning |\n|---|---|---|---|");
  for (const Setting& setting : describe_settings()) {
    print(fmt::format("| `{}` | `{}` | `{}` | {} |", setting.name, setting.variable(), setting.default_text(),
                      setting.meaning));
  }
}

}  // namespace

int print_reference(const Arguments& arguments) {
  (arguments.name == "abilities" ? print_abilities : print_settings)();
  return 0;
}

}  // namespace platen::cli
