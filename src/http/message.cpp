#include "http/message.h"

#include <boost/algorithm/string/predicate.hpp>

#include "base/pattern.h"

namespace platen::http {

void Headers::add(std::string name, std::string value) {
  fields.emplace_back(std::move(name), std::move(value));
}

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

std::optional<std::string_view> form_field(const Headers& headers, std::string_view body,
                                           std::string_view name) {
  static const Pattern type(R"re(^multipart/form-data *;.*\bboundary="?([^";]+))re");
  static const Pattern disposition(R"re((?m)^content-disposition: *form-data *; *name="?([^";\r]*))re");
  const auto boundary = type.find(headers.get("Content-Type"));
  if (!boundary) return std::nullopt;
  const std::string mark = "\r\n--" + *boundary;
  for (auto start = body.find(mark.substr(2)); start != std::string_view::npos;) {
    const auto end = body.find(mark, start + mark.size());
    if (end == std::string_view::npos) break;
    const std::string_view part = body.substr(start, end - start);
    const auto gap = part.find("\r\n\r\n");
    if (gap != std::string_view::npos && disposition.find(part.substr(0, gap)) == name) {
      return part.substr(gap + 4);
    }
    start = end;
  }
  return std::nullopt;
}

}  // namespace platen::http
