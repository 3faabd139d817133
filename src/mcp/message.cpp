#include "mcp/message.h"

namespace platen::mcp {

const Strings& supported_versions() {
  static const Strings versions{std::string(stateless_version), "2025-11-25", "2025-06-18", "2025-03-26",
                                "2024-11-05"};
  return versions;
}

Object RpcError::response(const Json& id) const {
  Object error{{"code", static_cast<int>(code_)}, {"message", what()}};
  if (!data_.is_null()) error["data"] = data_;
  return {{"jsonrpc", "2.0"}, {"id", id}, {"error", error}};
}

Message Message::from(Json value) {
  const auto invalid = [](const std::string& why) {
    return RpcError(400, Code::invalid_request, "Invalid Request: " + why);
  };
  if (!value.is_object()) throw invalid("Message must be an object");
  Object& fields = value.get_object();
  if (at(fields, "jsonrpc") != "2.0") throw invalid(R"(jsonrpc version must be "2.0")");
  if (!at(fields, "method").is_string()) {
    if (fields.contains("result") || fields.contains("error")) return {};
    throw invalid("Message must have either method or result/error field");
  }
  const Json& id = at(fields, "id");
  if (!id.is_null() && !id.is_string() && !id.is_uint64() && !integer_of(id)) {
    throw invalid("id must be an integer or a string");
  }
  Message message{.method = text_of(at(fields, "method"))};
  message.id = id;
  if (at(fields, "params").is_object()) message.params = std::move(fields["params"].get_object());
  return message;
}

const Json& Message::meta(std::string_view name) const {
  return at(params, "_meta", "io.modelcontextprotocol/" + std::string(name));
}

bool Message::is_stateless() const {
  return method == "server/discover" || !meta("protocolVersion").is_null();
}

}  // namespace platen::mcp
