// The input is a REST route, a path among a site's files or an address.
#include "fuzz/fuzz.h"
#include "host/files/paths.h"
#include "wordpress/discovery.h"
#include "wordpress/request.h"

namespace platen::fuzz {
namespace {

void check_route(std::string_view given) {
  using namespace wordpress;
  const auto request = unless_refused([&] { return parse_request("GET", given); });
  if (!request) return;
  const std::string& route = request->route;
  require(route.starts_with('/') && !contains(route + "/", "/../") && !contains(route, "?"),
          "a route stays in the REST API");
  require(http::percent_decode(route) == route, "a web server finds nothing more to decode");

  if (!unless_refused([&] { return refuse_overrides(request->query), true; })) return;
  const Object arrived = read_as_php(http::decode_query(http::encode_query(flatten_query(request->query))));
  require(!arrived.contains("rest_route") && !arrived.contains("_method"), "no override reaches PHP");
}

void check_path(std::string_view given) {
  const auto path = unless_refused([&] { return host::files::checked_path(given); });
  if (!path) return;
  const auto whole = std::filesystem::path("/site/") / *path;
  require(whole.string().starts_with("/site/") && whole.lexically_normal().string() == whole.string(),
          "a path stays in the site's folder");
  require(!contains(whole.string(), "/.platen-"), "a path has no reserved name");
}

void check_address(std::string_view given) {
  const auto url = unless_refused([&] { return wordpress::read_typed_address(given); });
  if (!url) return;
  const auto again = http::Url::parse(url->text());
  require(again && again->origin() == url->origin() && !again->has_login,
          "the host that was checked is the one that is asked");
}

}  // namespace

void examine(std::string_view input) {
  check_route(input);
  check_path(input);
  check_address(input);
}

}  // namespace platen::fuzz
