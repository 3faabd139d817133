#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "http/url.h"

namespace platen::wordpress {

struct File {
  std::string name;
  std::string mime_type;
  std::string bytes;
};

/// A call to a site's REST API.
struct Request {
  std::string method = "GET";
  std::string route;  ///< Such as "/wp/v2/posts/5", not percent-encoded.
  Object query;
  Object body;               ///< For POST, PUT and PATCH.
  std::optional<File> file;  ///< Makes the body a form that holds this file.

  /// A parameter as WordPress finds it: in the body, else in the query.
  const Json& parameter(std::string_view name) const;
};

/// Reads a route that a caller gave, with any query in it. What is checked here is exactly what is later
/// sent, however it was spelled. Throws a 400 Error for a route that leaves the REST root.
Request parse_request(std::string method, std::string_view route);

/// The route in the one spelling that rules compare: lower case, with single slashes.
std::string canonical(std::string_view route);

/// Whether `route` is `prefix` or lies below it.
bool is_under(std::string_view route, std::string_view prefix);

/// Nested values as a[b]=c.
http::Query flatten_query(const Object& parameters);
/// The parameters as PHP will read them: "a[b]" nests, and dots and spaces in a name become underscores.
Object read_as_php(const http::Query& query);

/// Throws a 400 Error for a parameter that would make WordPress run another route or method than the one
/// that was checked, or reply in another form.
void refuse_overrides(const Object& parameters);

}  // namespace platen::wordpress
