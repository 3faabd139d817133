#include "mcp/methods.h"

#include "base/version.h"

namespace platen::mcp {
namespace {

constexpr int list_lifetime_ms = 30'000;

Object server_info() {
  return {{"name", "platen"}, {"version", version()}};
}

Object capabilities(const Tools& tools) {
  if (!tools.has_empty_lists()) return {{"tools", Object()}};
  return {{"tools", Object()}, {"resources", Object()}, {"prompts", Object()}};
}

std::string quoted_back(const Json& name) {
  return shorten(text_of(name), 200);
}

Object initialize(const Object& params, const Tools& tools) {
  const std::string wanted = text_of(at(params, "protocolVersion"));
  const bool known = contains(supported_versions(), wanted) && wanted != stateless_version;
  return {{"protocolVersion", known ? wanted : supported_versions()[1]},
          {"serverInfo", server_info()},
          {"capabilities", capabilities(tools)},
          {"instructions", tools.instructions()}};
}

Object call_tool(Object& params, const Tools& tools, const Context& context) {
  const std::string name = trim(text_of(at(params, "name")));
  if (name.empty()) throw RpcError(200, Code::invalid_params, "Missing required parameter: tool name");
  Json arguments = std::move(params["arguments"]);
  if (arguments.is_null()) arguments = Object();
  if (!arguments.is_object()) {
    throw RpcError(200, Code::invalid_params, "Invalid params: arguments must be an object");
  }
  auto result = tools.call(name, std::move(arguments.get_object()), context);
  if (!result) throw RpcError(200, Code::invalid_params, "Tool not found: " + shorten(name, 200));
  return std::move(*result);
}

RpcError unknown_method(const Message& request) {
  return {request.is_stateless() ? 404 : 200, Code::method_not_found,
          "Method not found: " + shorten(request.method, 200)};
}

Object run_method(Message& request, const Tools& tools, const Context& context) {
  const std::string& method = request.method;
  const bool stateless = request.is_stateless();
  if (method == "tools/call") return call_tool(request.params, tools, context);
  if (method == "tools/list" || method == "tools/list/all") return {{"tools", tools.list()}};
  if (method == "initialize" && !stateless) return initialize(request.params, tools);
  if (method == "ping" && !stateless) return {};
  if (method == "server/discover") {
    return {{"supportedVersions", array_of(supported_versions())},
            {"capabilities", capabilities(tools)},
            {"instructions", tools.instructions()}};
  }
  if (!tools.has_empty_lists()) throw unknown_method(request);
  if (method == "prompts/list") return {{"prompts", Array()}};
  if (method == "resources/list") return {{"resources", Array()}};
  if (method == "resources/templates/list") return {{"resourceTemplates", Array()}};
  if (method == "prompts/get") {
    throw RpcError(200, Code::invalid_params, "Prompt not found: " + quoted_back(at(request.params, "name")));
  }
  if (method == "resources/read") {
    const std::string uri = quoted_back(at(request.params, "uri"));
    const std::string message = "Resource not found: " + uri;
    if (stateless) throw RpcError(200, Code::invalid_params, message, Object{{"uri", uri}});
    throw RpcError(200, Code::resource_not_found, message);
  }
  throw unknown_method(request);
}

}  // namespace

void require_stateless_meta(const Message& request) {
  if (request.meta("protocolVersion").is_string() && request.meta("clientCapabilities").is_object()) return;
  throw RpcError(400, Code::invalid_params,
                 "Invalid params: _meta must hold io.modelcontextprotocol/protocolVersion and "
                 "io.modelcontextprotocol/clientCapabilities");
}

Object answer(Message request, const Tools& tools, const Context& context) {
  if (!request.is_stateless()) return run_method(request, tools, context);

  require_stateless_meta(request);
  const std::string wanted = quoted_back(request.meta("protocolVersion"));
  if (!contains(supported_versions(), wanted)) {
    throw RpcError(400, Code::unsupported_version, "Unsupported protocol version: " + wanted,
                   Object{{"supported", array_of(supported_versions())}, {"requested", wanted}});
  }
  Object result = run_method(request, tools, context);
  result["resultType"] = "complete";
  result["_meta"] = Object{{"io.modelcontextprotocol/serverInfo", server_info()}};
  if (request.method != "tools/call") {
    assign(result, {{"ttlMs", list_lifetime_ms}, {"cacheScope", "private"}});
  }
  return result;
}

}  // namespace platen::mcp
