#include "wordpress/index.h"

#include "base/pattern.h"
#include "wordpress/request.h"

namespace platen::wordpress {
namespace {

bool matches(const std::string& pattern, const std::string& route) {
  // Compiling is slow, and the plain start of a pattern rules nearly all of them out.
  const auto special = pattern.find_first_of("([\\.*+?{|^$");
  if (special == std::string::npos) return lower(pattern) == route;
  return route.starts_with(lower(pattern.substr(0, special == 0 ? 0 : special - 1))) &&
         Pattern(pattern).matches(route);
}

}  // namespace

Index::Index(const Json& reply) : namespaces_(texts_of(at(reply, "namespaces"))) {
  for (const auto& [pattern, route] : members_of(at(reply, "routes"))) {
    Strings methods;
    for (const Json& endpoint : items_of(at(route, "endpoints"))) {
      methods = united(methods, texts_of(at(endpoint, "methods")));
    }
    routes_.push_back({pattern, methods, dump(at(route, "endpoints"))});
    routes_.back().endpoints.shrink_to_fit();
  }
}

std::string Index::namespace_of(std::string_view pattern) const {
  std::string longest;
  for (const auto& name : namespaces_) {
    if (name.size() > longest.size() && contains(pattern, name) && is_under(pattern, name)) longest = name;
  }
  return longest;
}

Json Index::endpoint(const Route& route, std::string_view method) {
  Json endpoints = parse_json(route.endpoints);
  for (const Json& endpoint : items_of(endpoints)) {
    if (contains(texts_of(at(endpoint, "methods")), method)) return endpoint;
  }
  return nullptr;
}

std::optional<Object> Index::arguments(std::string_view route, std::string_view method) const {
  const std::string wanted = lower(route);
  for (const Route& known : routes_) {
    if (contains(known.methods, method) && matches(known.pattern, wanted)) {
      return members_of(at(endpoint(known, method), "args"));
    }
  }
  return std::nullopt;
}

}  // namespace platen::wordpress
