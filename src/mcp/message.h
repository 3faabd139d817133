// One JSON-RPC message, and the protocol revisions.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "base/json.h"
#include "base/text.h"

namespace platen::mcp {

/// The revision without a handshake or sessions, in which each request names its version.
inline constexpr std::string_view stateless_version = "2026-07-28";
/// Newest first.
const Strings& supported_versions();

enum class Code : std::int16_t {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  internal_error = -32603,
  resource_not_found = -32002,
  session_not_found = -32005,
  header_mismatch = -32020,
  unsupported_version = -32022,
};

/// A JSON-RPC error, with the status that it has over HTTP.
class RpcError : public std::runtime_error {
 public:
  RpcError(int http_status, Code code, const std::string& message, Json data = nullptr)
      : std::runtime_error(message), http_status_(http_status), code_(code), data_(std::move(data)) {}

  int http_status() const { return http_status_; }
  Object response(const Json& id) const;

 private:
  int http_status_;
  Code code_;
  Json data_;
};

struct Message {
  Json id;             ///< Null unless an answer is wanted.
  std::string method;  ///< Empty for a client's response.
  Object params;

  /// Throws RpcError for a value that is no JSON-RPC message.
  static Message from(Json value);

  /// A member of `params._meta` under the protocol's own prefix.
  const Json& meta(std::string_view name) const;
  bool is_stateless() const;
};

}  // namespace platen::mcp
