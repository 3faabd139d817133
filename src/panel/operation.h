// An endpoint, declared once. Its route, permission check, validation, MCP tool and documentation all come
// from this record.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "access/level.h"
#include "base/schema.h"
#include "base/text.h"
#include "http/message.h"

namespace platen::panel {

class Call;
struct Operation;

/// The MCP tool that reaches an endpoint.
enum class Tool : std::uint8_t {
  unset,
  get,
  change,
  dangerous,
  files,  ///< Only the two file tools.
  none,
};

/// What an endpoint needs of the site that its path names, each including the one before.
enum class Needs : std::uint8_t {
  any_site,
  hosted,   ///< An external site is 409.
  running,  ///< So is a stopped one.
  idle,     ///< And one with any job but a backup is job_conflict.
};

enum class Upload : std::uint8_t { none, bytes, multipart };
enum class Jobs : std::uint8_t { never, always, if_async };

struct Reply {
  int status = 200;
  Json body;
  http::Headers headers;
  std::optional<std::string> bytes;  ///< In place of `body`.

  // Api::call() sets these.
  const Operation* operation = nullptr;  ///< Unless the path is no endpoint.
  std::string hint;  ///< The next step after a failure, whose `body` is {error:{code,message,details?}}.
};

struct Declaration {
  std::string endpoint;  ///< Such as "POST /api/sites/:slug/backups".
  std::string summary;
  std::optional<access::Level> level;
  Tool tool = Tool::unset;
  Needs needs = Needs::any_site;
  Jobs jobs = Jobs::never;

  /// JSON objects of property schemas. Nothing else is accepted.
  std::string parameters;  ///< Of the path, other than "slug" and a numeric "id".
  std::string query;
  std::string body;
  Strings required;
  Upload upload = Upload::none;  ///< A body that is not JSON.

  std::string returns;  ///< The shape of the answer, in short. Left out for "202 {job}".
  int status = 200;     ///< Of a success that is no job, for the documentation.
  /// The answer's array that `limit` and `offset` page. The Api cuts it, unless the handler does.
  std::string list;
  bool handler_pages = false;

  bool is_public = false;     ///< Needs no key.
  bool whole_panel = false;   ///< Refused to a key that is held to some sites.
  bool session_only = false;  ///< For a person in a browser, and no key.
  /// It destroys or grants access, so a caller who must ask first is held. Any of Tool::dangerous does.
  bool asks = false;
  bool ignores_unknown =
      false;           ///< Fields of its body that it does not declare are dropped, and not refused.
  bool masked = true;  ///< False for an answer that describes the API, where "password" is only a name.
  int per_minute = 0;  ///< For each caller, if it has a limit of its own.
  Reply (*handler)(Call&) = nullptr;
};

struct Operation : Declaration {
  /// Throws if the declaration is incomplete.
  Operation(std::string its_group, Declaration declaration);

  /// Such as "wpl7_api_get"; "" for none.
  std::string tool_name() const;
  /// Such as "?limit, title*", where * marks what is required.
  std::string describe_inputs() const;

  std::string group;
  std::string method;
  std::string path;
  Schema path_schema;
  Schema query_schema;
  Schema body_schema;
};

/// Every endpoint. A broken or repeated one throws.
const std::vector<Operation>& operations();

struct Match {
  const Operation* operation = nullptr;
  Object parameters;  ///< The values of the path's ":name" segments.
};

/// The endpoint for a real path, or for its own pattern.
std::optional<Match> find_operation(std::string_view method, std::string_view path);

}  // namespace platen::panel
