#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"

namespace platen::http {

/// Header fields in order. Names are compared without case.
struct Headers {
  std::vector<std::pair<std::string, std::string>> fields;

  void add(std::string name, std::string value) { fields.emplace_back(std::move(name), std::move(value)); }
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

}  // namespace platen::http
