#include "panel/operation.h"

#include <fmt/format.h>

#include "http/url.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

Object properties_in(const std::string& json) {
  return json.empty() ? Object() : parse_json(json).as_object();
}

Schema closed_schema(const Object& properties, const Strings& required) {
  Object schema{{"properties", properties}, {"additionalProperties", false}};
  const Strings own = keys_of(pick(properties, required));
  if (!own.empty()) schema["required"] = array_of(own);
  return Schema(schema);
}

Schema path_schema_of(const Declaration& declaration) {
  Object known = properties_in(R"({"slug": {"type": "string"}, "id": {"type": "integer", "minimum": 1}})");
  assign(known, properties_in(declaration.parameters));
  Object properties;
  for (const auto& segment : split(declaration.endpoint, "/")) {
    if (segment.starts_with(':')) properties[segment.substr(1)] = known.at(segment.substr(1));
  }
  return closed_schema(properties, keys_of(properties));
}

Schema query_schema_of(const Declaration& declaration) {
  Object properties = properties_in(declaration.query);
  if (!declaration.list.empty()) {
    Object limit{{"type", "integer"}, {"minimum", 1}};
    if (declaration.handler_pages) assign(limit, {{"maximum", 200}, {"default", 50}});
    properties.emplace("limit", limit);
    properties.emplace("offset", Object{{"type", "integer"}, {"minimum", 0}});
  }
  return closed_schema(properties, declaration.required);
}

std::vector<Operation> gather() {
  const std::vector<std::pair<const char*, Declarations>> groups{{"sites", site_operations()},
                                                                 {"sites", going_live_operations()},
                                                                 {"sites", traffic_operations()},
                                                                 {"wp", wordpress_operations()},
                                                                 {"wp", update_operations()},
                                                                 {"wp", command_operations()},
                                                                 {"wp", godmode_operations()},
                                                                 {"fleet", inventory_operations()},
                                                                 {"fleet", batch_operations()},
                                                                 {"files", file_operations()},
                                                                 {"backups", backup_operations()},
                                                                 {"destinations", destination_operations()},
                                                                 {"servers", server_operations()},
                                                                 {"servers", monitoring_operations()},
                                                                 {"sites", move_operations()},
                                                                 {"ftp", ftp_operations()},
                                                                 {"dns", dns_operations()},
                                                                 {"mail", mail_operations()},
                                                                 {"mail", mail_domain_operations()},
                                                                 {"sites", site_mail_operations()},
                                                                 {"wp", test_mail_operations()},
                                                                 {"system", system_operations()},
                                                                 {"plugins", catalog_operations()},
                                                                 {"plugins", directory_operations()},
                                                                 {"recipes", recipe_operations()},
                                                                 {"schedules", schedule_operations()},
                                                                 {"jobs", job_operations()},
                                                                 {"changes", change_operations()},
                                                                 {"panel", panel_operations()},
                                                                 {"panel", key_operations()},
                                                                 {"mcp", connection_operations()},
                                                                 {"mcp", consent_operations()},
                                                                 {"approvals", approval_operations()},
                                                                 {"auth", sign_in_operations()},
                                                                 {"users", account_operations()}};
  std::vector<Operation> all;
  for (const auto& [group, declarations] : groups) {
    for (const Declaration& declaration : declarations) {
      if (std::ranges::count(all, declaration.endpoint, &Operation::endpoint) > 0) {
        throw std::logic_error(declaration.endpoint + " is declared twice");
      }
      all.emplace_back(group, declaration);
    }
  }
  return all;
}

std::optional<Object> parameters_in(const Strings& segments, const Strings& pattern) {
  if (pattern.size() != segments.size()) return std::nullopt;
  Object parameters;
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    if (pattern[index].starts_with(':')) {
      parameters[pattern[index].substr(1)] = http::percent_decode(segments[index]);
    } else if (pattern[index] != segments[index]) {
      return std::nullopt;
    }
  }
  return parameters;
}

}  // namespace

Operation::Operation(std::string its_group, Declaration declaration)
    : Declaration(std::move(declaration)),
      group(std::move(its_group)),
      method(split(endpoint, " ").at(0)),
      path(split(endpoint, " ").at(1)),
      path_schema(path_schema_of(*this)),
      query_schema(query_schema_of(*this)),
      body_schema(closed_schema(properties_in(body), required)) {
  const auto is_declared = [&](const std::string& name) {
    return query_schema.declares(name) || body_schema.declares(name);
  };
  if (summary.empty() || !level || tool == Tool::unset || handler == nullptr ||
      !std::ranges::all_of(required, is_declared) || (returns.empty() && jobs != Jobs::always)) {
    throw std::logic_error(endpoint + " is not declared in full");
  }
  if (returns.empty()) returns = "{job}";
  if (tool == Tool::dangerous) asks = true;
  if (jobs == Jobs::always) status = 202;
}

std::string Operation::tool_name() const {
  switch (tool) {
    case Tool::get:
      return "wpl7_api_get";
    case Tool::change:
      return "wpl7_api_change";
    case Tool::dangerous:
      return "wpl7_api_dangerous";
    case Tool::files:
      return method == "GET" ? "wpl7_read_site_file" : "wpl7_write_site_file";
    default:
      return "";
  }
}

std::string Operation::describe_inputs() const {
  Strings inputs;
  for (const Schema* schema : {&query_schema, &body_schema}) {
    for (const auto& name : keys_of(members_of(at(schema->json(), "properties")))) {
      inputs.push_back(fmt::format("{}{}{}", schema == &query_schema ? "?" : "", name,
                                   contains(required, name) ? "*" : ""));
    }
  }
  return join(inputs, ", ");
}

const std::vector<Operation>& operations() {
  static const std::vector<Operation> all = gather();
  return all;
}

std::optional<Match> find_operation(std::string_view method, std::string_view path) {
  // Without this, a client whose slug is unset would reach another endpoint.
  if (contains(path, "//")) return std::nullopt;
  const Strings segments = split(path, "/");
  std::optional<Match> best;
  for (const Operation& operation : operations()) {
    if (operation.method != method) continue;
    auto parameters = parameters_in(segments, split(operation.path, "/"));
    // So that /api/jobs/types is not the job "types".
    if (parameters && (!best || parameters->size() < best->parameters.size())) {
      best = {&operation, std::move(*parameters)};
    }
  }
  return best;
}

}  // namespace platen::panel
