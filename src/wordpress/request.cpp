#include "wordpress/request.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/pattern.h"

namespace platen::wordpress {
namespace {

constexpr std::size_t max_route_bytes = 8000;
/// PHP's own max_input_nesting_level.
constexpr std::size_t max_query_depth = 64;

void flatten(const std::string& name, const Json& value, http::Query& query) {
  if (value.is_primitive() && !value.is_null()) query.emplace_back(name, text_of(value));
  for (const auto& [key, member] : members_of(value)) {
    flatten(fmt::format("{}[{}]", name, std::string_view(key)), member, query);
  }
  std::size_t index = 0;
  for (const Json& item : items_of(value)) flatten(fmt::format("{}[{}]", name, index++), item, query);
}

/// "a.b[c][]" is {"a_b", "c", ""}.
Strings php_path(std::string name) {
  name = name.substr(0, name.find('\0'));
  name.erase(0, name.find_first_not_of(' '));
  auto open = name.find('[');
  if (name.find(']', open) == std::string::npos) open = std::string::npos;
  Strings path{name.substr(0, open)};
  std::ranges::replace_if(path[0], [](char byte) { return byte == '.' || byte == ' ' || byte == '['; }, '_');
  while (open < name.size() && name[open] == '[') {
    const auto close = name.find(']', open);
    if (close == std::string::npos) break;
    path.push_back(name.substr(open + 1, close - open - 1));
    open = close + 1;
  }
  if (path.size() > max_query_depth) {
    throw Error(400, fmt::format("A query parameter is nested more than {} levels deep.", max_query_depth));
  }
  return path;
}

/// PHP has one kind of array; here one whose keys run 0, 1, 2 becomes a list.
void restore_lists(Json& value) {
  auto* members = value.if_object();
  if (members == nullptr) return;
  std::size_t index = 0;
  bool is_list = true;
  for (auto& member : *members) {
    restore_lists(member.value());
    is_list = is_list && member.key() == std::to_string(index++);
  }
  if (!is_list) return;
  Array list;
  for (auto& member : *members) list.push_back(std::move(member.value()));
  value = std::move(list);
}

}  // namespace

const Json& Request::parameter(std::string_view name) const {
  return at(at(body, name).is_null() ? query : body, name);
}

Request parse_request(std::string method, std::string_view route) {
  if (route.size() > max_route_bytes) {
    throw Error(400, fmt::format("The route is over {} bytes long.", max_route_bytes),
                "Pass parameters in data.");
  }
  const std::string given = trim(route);
  const auto mark = given.find('?');
  // Web servers differ in how often they decode, so nothing is left for them to decode.
  std::string path = given.substr(0, mark);
  for (std::string encoded; encoded != path;) path = http::percent_decode(encoded = path);

  static const Pattern leaves_root(R"(^//|://|[\\?#\x00-\x1f\x7f]|(^|/)\s*\.+\s*(;|/|$))");
  if (leaves_root.occurs_in(path) || valid_utf8(path) != path) {
    throw Error(400, "The route leaves the site's REST API.", "Give a route such as /wp/v2/posts/5.");
  }
  path = "/" + trim(path, "/ ");
  while (is_under(path, "/wp-json")) {
    path = "/" + trim(path.substr(std::string_view("/wp-json").size()), "/ ");
  }

  Request request{.method = std::move(method), .route = path};
  if (mark != std::string::npos) request.query = read_as_php(http::decode_query(given.substr(mark + 1)));
  return request;
}

std::string canonical(std::string_view route) {
  return "/" + join(split(lower(route), "/"), "/");
}

bool is_under(std::string_view route, std::string_view prefix) {
  return (canonical(route) + "/").starts_with(canonical(prefix) + "/");
}

http::Query flatten_query(const Object& parameters) {
  http::Query query;
  for (const auto& [name, value] : parameters) flatten(name, value, query);
  return query;
}

Object read_as_php(const http::Query& query) {
  Object parameters;
  for (const auto& [name, text] : query) {
    const Strings path = php_path(name);
    if (path.front().empty()) continue;
    Json* value = &parameters[path.front()];
    for (auto key = path.begin() + 1; key != path.end(); ++key) {
      Object& members = value->is_object() ? value->get_object() : value->emplace_object();
      value = &members[key->empty() ? std::to_string(members.size()) : *key];
    }
    *value = text;
  }
  for (auto& parameter : parameters) restore_lists(parameter.value());
  return parameters;
}

void refuse_overrides(const Object& parameters) {
  for (const auto& parameter : parameters) {
    const std::string name = lower(php_path(parameter.key()).front());
    if (contains({"rest_route", "_method", "_envelope", "_jsonp"}, name)) {
      throw Error(400, fmt::format("The parameter {} is not allowed.", name),
                  "Leave it out, and give the real route and method.");
    }
  }
}

}  // namespace platen::wordpress
