#include "panel/openapi.h"

#include <fmt/format.h>

#include "base/version.h"
#include "panel/operation.h"

namespace platen::panel {
namespace {

const char* const components = R"({
  "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
  "responses": {"failure": {"description": "A failure.", "content": {"application/json": {"schema": {
    "type": "object", "required": ["error"], "properties": {"error": {
      "type": "object", "required": ["code", "message"],
      "properties": {"code": {"type": "string"}, "message": {"type": "string"}, "details": {"type": "object"}}
    }}}}}}}
})";

const char* const form_with_file = R"({
  "type": "object", "required": ["file"], "properties": {"file": {"contentMediaType": "application/zip"}}
})";

void add_parameters(Array& parameters, const char* place, const Schema& schema) {
  const Strings required = texts_of(at(schema.json(), "required"));
  for (const auto& [name, property] : members_of(at(schema.json(), "properties"))) {
    Object parameter{
        {"name", name}, {"in", place}, {"required", contains(required, name)}, {"schema", property}};
    if (at(property, "type") == "array") parameter["explode"] = false;
    parameters.emplace_back(std::move(parameter));
  }
}

Object content_of(const Operation& operation) {
  Object content;
  if (operation.upload == Upload::bytes) content["application/octet-stream"] = Object();
  if (operation.upload == Upload::multipart) {
    content["multipart/form-data"] = Object{{"schema", parse_json(form_with_file)}};
  }
  if (!operation.body.empty()) content["application/json"] = Object{{"schema", operation.body_schema.json()}};
  return content;
}

Object describe(const Operation& operation) {
  Array parameters;
  add_parameters(parameters, "path", operation.path_schema);
  add_parameters(parameters, "query", operation.query_schema);
  Object responses;
  responses[std::to_string(operation.status)] = Object{{"description", operation.returns}};
  if (operation.jobs == Jobs::if_async) responses["202"] = Object{{"description", "{job}, with async"}};
  responses["default"] = Object{{"$ref", "#/components/responses/failure"}};

  Object described{{"operationId", slugify(operation.endpoint)},
                   {"summary", operation.summary},
                   {"tags", array_of({operation.group})},
                   {"parameters", parameters},
                   {"responses", responses},
                   {"x-level", name_of(operation.level.value())},
                   {"x-tool", or_null(operation.tool_name())},
                   {"x-job", operation.jobs == Jobs::always}};
  if (const Object content = content_of(operation); !content.empty()) {
    const bool required =
        operation.upload != Upload::none || operation.body_schema.json().contains("required");
    described["requestBody"] = Object{{"required", required}, {"content", content}};
  }
  if (operation.session_only) described["x-session-only"] = true;
  if (operation.is_public) described["security"] = Array();
  return described;
}

}  // namespace

Object openapi_document() {
  Object paths;
  for (const Operation& operation : operations()) {
    std::string path;
    for (const auto& segment : split(operation.path, "/")) {
      path += segment.starts_with(':') ? fmt::format("/{{{}}}", segment.substr(1)) : "/" + segment;
    }
    paths.emplace(path, Object()).first->value().as_object()[lower(operation.method)] = describe(operation);
  }
  return {{"openapi", "3.1.0"},
          {"info", Object{{"title", "Platen"}, {"version", version()}}},
          {"security", parse_json(R"([{"key": []}])")},
          {"paths", paths},
          {"components", parse_json(components)}};
}

}  // namespace platen::panel
