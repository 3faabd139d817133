// The input is what an MCP client sends at once.
#include "base/schema.h"
#include "fuzz/fuzz.h"
#include "mcp/exchange.h"

namespace platen::fuzz {
namespace {

/// One tool, which answers with its arguments once they have been made to fit a schema.
class Echo : public mcp::Tools {
 public:
  std::string instructions() const override { return "Call echo."; }
  Array list() const override { return {Object{{"name", "echo"}, {"inputSchema", schema_.json()}}}; }
  std::optional<Object> call(const std::string& name, Object arguments,
                             const mcp::Context& context) const override {
    if (name != "echo") return std::nullopt;
    if (context.progress) context.progress("Echoing.");
    if (const auto reason = schema_.conform(arguments)) return mcp::error_result(*reason);
    return mcp::text_result(dump(arguments));
  }

 private:
  Schema schema_{parse_json(R"({"properties": {
    "id": {"type": "integer", "minimum": 1}, "price": {"type": "number"}, "force": {"type": "boolean"},
    "name": {"type": "string", "maxLength": 20, "pattern": "^[a-z-]+$"}, "status": {"enum": ["draft", "publish"]},
    "tags": {"type": "array", "items": {"type": "integer"}, "maxItems": 3, "uniqueItems": true},
    "data": {"type": "object", "properties": {"page": {"type": ["integer", "string"]}}}
  }, "additionalProperties": false})")
                     .as_object()};
};

void check_response(const Json& response) {
  require(at(response, "jsonrpc") == "2.0" && members_of(response).contains("id"), "a response is JSON-RPC");
  require(at(response, "result").is_object() != at(response, "error").is_object(),
          "a response has a result or an error");
  require(at(response, "error", "code") != static_cast<int>(mcp::Code::internal_error),
          "no input is a fault of ours");
}

}  // namespace

void examine(std::string_view input) {
  static const Echo tools;
  mcp::InFlight in_flight;
  const mcp::Reply reply =
      mcp::Exchange(input, in_flight, "").run(tools, {.notify = [](const Json& note) { dump(note); }});
  require(reply.body.has_value() == (reply.http_status != 202), "only 202 has no body");
  if (!reply.body) return;
  const std::string text = dump(*reply.body);
  require(!contains(text, "\n"), "an answer is one line");
  const Json sent = parse_json(text);
  if (!sent.is_array()) check_response(sent);
  for (const Json& response : items_of(sent)) check_response(response);
}

}  // namespace platen::fuzz
