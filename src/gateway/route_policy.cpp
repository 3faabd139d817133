#include "gateway/route_policy.h"

#include <fmt/format.h>

#include "base/pattern.h"
#include "changes/batch.h"
#include "gateway/catalog.h"

namespace platen::gateway {
namespace {

using wordpress::Request;

/// Routes of content, the catalog and reports, whose GET neither acts nor holds a key.
bool is_harmless(Call& call, const std::string& route) {
  static const Pattern known(
      R"(/|/(wp/v2|wc/v3)|)"
      R"(/wp/v2/(posts|pages|blocks|navigation)(/\d+(/revisions(/\d+)?)?)?|)"
      R"(/wp/v2/(media|categories|tags|comments|menus|menu-items|users|global-styles)(/\d+)?|)"
      R"(/wp/v2/(users/me|search)|)"
      R"(/wp/v2/(types|taxonomies|statuses|themes|templates|template-parts|menu-locations|block-types|)"
      R"(global-styles/themes)(/.*)?|/wp/v2/block-patterns/(patterns|categories)|)"
      R"(/wc/v3/products(/\d+/variations|/categories|/tags|/brands|/reviews)?(/\d+)?|)"
      R"(/wc/v3/products/attributes(/\d+/terms)?(/\d+)?|)"
      R"(/wc/v3/(orders|customers)(/\d+)?|/wc/v3/reports(/(sales|top_sellers|\w+/totals))?|)"
      R"(/wp-abilities/v1/(abilities|categories)(/.*)?)");
  const auto listed = [&](const auto& prefix) { return wordpress::is_under(route, prefix); };
  if (known.matches(route) || std::ranges::any_of(call.services().settings.read_routes, listed)) return true;
  const auto target = changes::find_target(call.site(), route);
  return target.is("post") || target.is("term");
}

void check_native_ability(Call& call, const Request& request, const std::string& route,
                          const std::string& caller_ability) {
  static const Pattern one_ability(R"(/wp-abilities/v\d+/abilities/(.+?)(/run)?)");
  const auto parts = one_ability.groups(route);
  if (!parts) return;
  // As with ids, WordPress would take this over the name in the route.
  if (request.query.contains("name") || request.body.contains("name")) {
    throw Error(400, "The parameter name is not allowed here.", "Put an ability's own parameters in input.");
  }
  const auto ability = Catalog(call).find_native((*parts)[0]);
  if (!ability) throw not_available({});
  if (call.is_read_only() && !(*parts)[1].empty() && ability->effect != Effect::read) {
    throw gate::Refusal::no_permission(caller_ability,
                                       "This connection is Read only, and that ability is not.");
  }
}

void check_one(Call& call, const Request& request, const std::string& ability) {
  const std::string route = wordpress::canonical(request.route);
  for (const Object* parameters : {&request.query, &request.body}) {
    wordpress::refuse_overrides(*parameters);
    if (request.method != "GET") gate::refuse_stray_options(*parameters, "Put it beside route and data.");
  }
  // Another MCP server on the site would run abilities that the allow-list leaves out.
  static const Pattern transport(
      R"(/(blu|woocommerce|wp/v2)/(wp)?mcp(/.*)?|/mcp(/.*)?|/[^/]+(/v\d+)?/mcp(/.*)?)");
  if (transport.matches(route)) {
    throw Error(400, "Refusing to dispatch to the MCP transport route from within an ability.",
                "Call the ability itself.");
  }
  if (request.method != "GET" && request.method != "DELETE" && contains(route, "/application-passwords")) {
    throw Error(403, "Application Passwords cannot be created or changed through Platen.",
                "A person does that in wp-admin, under Users > Profile.");
  }
  check_native_ability(call, request, route, ability);
  if (call.is_read_only() && request.method == "GET" && !is_harmless(call, route)) {
    throw gate::Refusal::no_permission(
        ability,
        "This connection is Read only (level read), and this route is not known to be harmless. It needs "
        "level manage, or to be added to gateway.read_routes.");
  }
}

}  // namespace

void check_route(Call& call, const Request& request, const std::string& ability) {
  check_one(call, request, ability);
  if (request.method != "GET") call.change();  // Which refuses a Read only caller.
  for (const char* list : {"requests", "create", "update"}) {
    for (const Json& entry : items_of(request.parameter(list))) {
      gate::refuse_stray_options(members_of(entry), "Put it beside route and data.");
    }
  }
  for (const Request& inner : changes::requests_within(request)) check_one(call, inner, ability);
}

void hide_unexposed_abilities(Call& call, const Request& request, Answer& answer) {
  static const Pattern list(R"(/wp-abilities/v\d+/abilities)");
  if (!list.matches(wordpress::canonical(request.route)) || !answer.message.is_array()) return;
  const Catalog catalog(call);
  Array shown;
  for (const Json& item : answer.message.get_array()) {
    if (catalog.find_native(text_of(at(item, "name")))) shown.push_back(item);
  }
  answer.message = std::move(shown);
  answer.beside.erase("total");
}

}  // namespace platen::gateway
