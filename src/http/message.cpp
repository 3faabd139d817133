#include "http/message.h"

#include <boost/algorithm/string/predicate.hpp>

#include "base/text.h"

namespace platen::http {

bool Headers::has(std::string_view name) const {
  return std::ranges::any_of(fields, [&](const auto& field) { return boost::iequals(field.first, name); });
}

std::string Headers::get(std::string_view name) const {
  Strings values;
  for (const auto& [field, value] : fields) {
    if (boost::iequals(field, name)) values.push_back(value);
  }
  return join(values, ", ");
}

Response json_response(int status, const Json& body) {
  Response response{.status = status, .body = dump(body)};
  response.headers.add("Content-Type", "application/json");
  return response;
}

}  // namespace platen::http
