#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/text.h"

namespace platen::wordpress {

/// The routes that a site publishes at GET /.
class Index {
 public:
  struct Route {
    std::string pattern;  ///< Such as "/wp/v2/posts/(?P<id>[\d]+)".
    Strings methods;
    std::string endpoints;  ///< JSON text, which takes a fraction of the memory of its value.
  };

  /// Takes what it can from a reply of any shape.
  explicit Index(const Json& reply);

  const std::vector<Route>& routes() const { return routes_; }
  bool has_namespace(std::string_view name) const { return contains(namespaces_, name); }
  /// The longest namespace that the pattern lies under, or "".
  std::string namespace_of(std::string_view pattern) const;

  /// The first of a route's endpoints that takes the method, or null.
  static Json endpoint(const Route& route, std::string_view method);
  /// The schema of each parameter that a concrete route takes, or nothing if the index does not have it.
  std::optional<Object> arguments(std::string_view route, std::string_view method) const;

 private:
  Strings namespaces_;
  std::vector<Route> routes_;
};

}  // namespace platen::wordpress
