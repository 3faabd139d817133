// The reference pages, written from the declarations that the program itself runs on.
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "gateway/ability.h"
#include "panel/failure.h"

namespace platen::cli {
namespace {

std::string describe_input(const std::string& name, const Json& schema, bool required) {
  std::string type = text_of(at(schema, "type"));
  if (type.empty()) type = at(schema, "type").is_null() ? "any" : join(texts_of(at(schema, "type")), " or ");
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

/// A line for each input, and below it for each of its own.
void describe_inputs(const Json& schema, const std::string& mark, const std::string& indent, Strings& lines) {
  for (const auto& [name, input] : members_of(at(schema, "properties"))) {
    std::string line = indent;
    line += describe_input(fmt::format("{}{}", mark, std::string_view(name)), input,
                           contains(texts_of(at(schema, "required")), name));
    if (const Json& preset = at(input, "default"); !preset.is_null()) {
      line += fmt::format(" Default: `{}`.", text_of(preset));
    }
    lines.push_back(line);
    describe_inputs(input, "", indent + "  ", lines);
  }
}

void print_operation(const panel::Operation& operation) {
  Strings facts{fmt::format("Level: {}.", title_of(operation.level.value()))};
  facts.push_back(operation.tool == panel::Tool::none ? "No tool."
                                                      : fmt::format("Tool: `{}`.", operation.tool_name()));
  if (operation.is_public) facts.emplace_back("Needs no key.");
  if (operation.session_only) facts.emplace_back("Only for a session.");
  if (operation.asks && operation.tool != panel::Tool::dangerous) {
    facts.emplace_back("Held for a caller who must ask first.");
  }
  if (operation.whole_panel) facts.emplace_back("Not for a key that is held to some sites.");
  if (operation.per_minute > 0) facts.push_back(fmt::format("At most {} a minute.", operation.per_minute));
  if (operation.upload == panel::Upload::bytes) facts.emplace_back("The body is the bytes.");
  if (operation.upload == panel::Upload::multipart) {
    facts.emplace_back("The body is a form with the field `file`.");
  }
  const bool is_json = operation.returns.starts_with('{');
  facts.push_back(
      fmt::format("Answers {0}: {1}{2}{1}.", operation.status, is_json ? "`" : "", operation.returns));
  print(fmt::format("\n### {}\n\n{}\n\n{}", operation.endpoint, operation.summary, join(facts, " ")));

  Object query = operation.query_schema.json();
  Strings inputs;
  if (!operation.list.empty()) {
    for (const char* name : {"limit", "offset"}) query["properties"].as_object().erase(name);
  }
  describe_inputs(query, "?", "", inputs);
  describe_inputs(operation.body_schema.json(), "", "", inputs);
  if (!operation.list.empty()) {
    inputs.push_back(fmt::format("- `?limit` and `?offset` page `{}`.", operation.list));
  }
  if (!inputs.empty()) print("\n" + join(inputs, "\n"));
}

void print_api() {
  print(
      "# The panel's API\n\n`platen reference api` writes this page. `?` marks a field of the query; the "
      "others are of the JSON body.\n"
      "[The panel](panel.md) explains keys, jobs and paging, and `/api/openapi.json` has each field's "
      "limits.");
  std::string group;
  for (const auto& operation : panel::operations()) {
    if (std::exchange(group, operation.group) != operation.group) print("\n## " + group);
    print_operation(operation);
  }
  print(
      "\n## Errors\n\nA failure is `{error: {code, message, details?}}`. Over MCP it comes with a hint.\n\n| "
      "Status | Code | Hint |\n|---|---|---|");
  for (const auto& kind : panel::failure_kinds()) {
    print(fmt::format("| {} | `{}` | {} |", kind.status, kind.code, kind.hint));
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
  (arguments.name == "abilities" ? print_abilities : arguments.name == "api" ? print_api : print_settings)();
  return 0;
}

}  // namespace platen::cli
