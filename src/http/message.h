#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"

namespace platen::http {

/// Header fields in order. Names are compared without case.
struct Headers {
  std::vector<std::pair<std::string, std::string>> fields;

  void add(std::string name, std::string value);
  bool has(std::string_view name) const;
  /// The values of all fields with this name, joined by commas.
  std::string get(std::string_view name) const;
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;
};

Response json_response(int status, const Json& body);

/// The content of the field `name` in a multipart/form-data body, if it is one and has that field.
std::optional<std::string_view> form_field(const Headers& headers, std::string_view body,
                                           std::string_view name);

}  // namespace platen::http
