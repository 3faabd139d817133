// The whole REST API, for all that has no ability of its own.
#include "base/pattern.h"
#include "changes/batch.h"
#include "changes/guards.h"
#include "changes/item.h"
#include "changes/state.h"
#include "gateway/abilities/all.h"
#include "gateway/fields.h"
#include "gateway/fit.h"
#include "gateway/rest_ability.h"
#include "gateway/route_policy.h"

namespace platen::gateway {
namespace {

using wordpress::Index;

constexpr const char* route_properties = R"({
  "route": {"type": "string"},
  "method": {"type": "string", "enum": ["GET", "POST", "PATCH", "DELETE"]}
})";

Array catalog_rows(const Index& index, const Object& filters) {
  static const Pattern left_out("^/(batch/v1)?$|^/blu/mcp(/|$)|oembed|autosaves|revisions|jwt-auth");
  const std::string space = trim(text_of(at(filters, "namespace")), " /");
  const std::string search = fold(trim(text_of(at(filters, "search"))));
  const Strings methods = texts_of(at(filters, "methods"));
  Array rows;
  for (const auto& route : index.routes()) {
    if (left_out.occurs_in(route.pattern) || !contains(fold(route.pattern), search)) continue;
    const std::string its_space = index.namespace_of(route.pattern);
    if (!space.empty() && its_space != space) continue;
    for (const auto& method : route.methods) {
      if (methods.empty() || contains(methods, method)) {
        rows.emplace_back(Object{{"route", route.pattern}, {"method", method}, {"namespace", its_space}});
      }
    }
  }
  return rows;
}

Answer list_functions(const Ability& /*ability*/, Call& call) {
  Array rows = catalog_rows(*call.site().index(sites::Age::recent), call.input());
  if (rows.empty()) rows = catalog_rows(*call.site().index(sites::Age::fresh), call.input());
  Answer answer = page_of(rows, integer_of(at(call.input(), "page")).value_or(1));
  if (call.site().index(sites::Age::recent)->routes().empty()) {
    answer.beside["note"] =
        "The site hides its REST index. blu-run-api-function still runs any route that you know.";
  }
  return answer;
}

Answer describe_function(const Ability& /*ability*/, Call& call) {
  const std::string pattern = text_of(at(call.input(), "route"));
  const auto find = [&](const Index& index) {
    return std::ranges::find(index.routes(), pattern, &Index::Route::pattern);
  };
  auto index = call.site().index(sites::Age::recent);
  if (find(*index) == index->routes().end()) index = call.site().index(sites::Age::fresh);
  const auto route = find(*index);
  if (route == index->routes().end()) {
    throw Error(404, "Route not found", "Give the pattern exactly as blu-list-api-functions shows it.");
  }
  const Json endpoint = Index::endpoint(*route, text_of(at(call.input(), "method")));
  if (endpoint.is_null()) {
    throw Error(404, "Method not found for this route", "It takes " + join(route->methods, ", ") + ".");
  }

  Object methods;
  for (const auto& method : texts_of(at(endpoint, "methods"))) methods[method] = true;
  Object details{{"methods", methods}, {"args", members_of(at(endpoint, "args"))}};
  assign(details, pick(members_of(endpoint), {"allow_batch"}));
  return {.message = std::move(details)};
}

/// What a read of one whole item in edit context tells beyond its fields.
void add_version(Call& call, const wordpress::Request& request, Answer& answer) {
  if (!answer.message.is_object() || request.query.contains("_fields")) return;
  if (const auto builder = changes::builder_of(answer.message); !builder.empty()) {
    answer.beside["builder"] = changes::builder_notice(builder);
  }
  const bool is_settings = wordpress::canonical(request.route) == "/wp/v2/settings";
  if (call.is_read_only() || (at(answer.message, "id").is_null() && !is_settings)) return;
  const auto target = changes::find_target(call.site(), request.route);
  if (!target.is_item() || request.query.contains("id")) return;
  const Strings editable = changes::editable_fields(call.site(), target);
  const auto whole = is_settings || at(request.query, "context") == "edit"
                         ? wordpress::Reply{.body = answer.message}
                         : changes::read_item(call.site(), target, editable);
  if (whole.ok()) {
    answer.beside["version"] = changes::version_of(changes::state_of(*target.kind, whole.body, editable));
  }
}

Answer run_function(const Ability& ability, Call& call) {
  if (contains(text_of(at(call.input(), "route")), "(?P<")) {
    throw Error(400, "The route is still a pattern.",
                "Put a value in place of each (?P<…>…), as in /wp/v2/posts/5.");
  }
  auto request =
      wordpress::parse_request(text_of(at(call.input(), "method")), text_of(at(call.input(), "route")));
  const Object& data = members_of(at(call.input(), "data"));
  wordpress::refuse_overrides(data);
  if (request.method == "GET" || request.method == "DELETE") {
    assign(request.query, wordpress::read_as_php(wordpress::flatten_query(data)));
  } else {
    request.body = data;
  }
  check_route(call, request, ability.name);
  Strings fields =
      united(take_fields(call.input()), united(take_fields(request.query), take_fields(request.body)));

  Answer answer;
  if (request.method == "GET") {
    answer = read_page(call, request, fields);
    if (fields.empty() || contains(fields, "*")) add_version(call, request, answer);
    hide_unexposed_abilities(call, request, answer);

    return answer;
  }
  auto reply = changes::write_any(call.change(), request);
  answer.status = reply.status;
  answer.message = std::move(reply).value();
  if (fields.empty()) drop_links(answer.message);
  if (!fields.empty()) answer.message = select_fields(answer.message, fields);
  return answer;
}

}  // namespace

void add_api_abilities(Abilities& abilities) {
  abilities.push_back({
      .name = "blu/list-api-functions",
      .group = "blu-api",
      .label = "List API Functions",
      .description = "Find REST routes for what no ability covers: comments, menus, plugins, coupons and "
                     "more. Filter it.",
      .effect = Effect::read,
      .capability = "edit_posts",
      .properties = R"({
        "namespace": {"type": "string", "minLength": 1, "maxLength": 100, "description": "Such as wp/v2.",
                      "pattern": "^ */?[A-Za-z0-9_.-]+(/[A-Za-z0-9_.-]+)*/? *$"},
        "methods": {"type": "array", "items": {"type": "string", "enum": ["GET", "POST", "PATCH", "DELETE"]},
                    "uniqueItems": true, "maxItems": 4},
        "search": {"type": "string", "minLength": 1, "maxLength": 200, "description": "Part of the route."},
        "page": {"type": "integer", "minimum": 1}
      })",
      .closed = true,
      .handler = list_functions,
      .masked = false,
  });
  abilities.push_back({
      .name = "blu/get-function-details",
      .group = "blu-api",
      .label = "Get Function Details",
      .description = "The parameters of a REST route, given exactly as listed.",
      .effect = Effect::read,
      .capability = "edit_posts",
      .properties = route_properties,
      .required = {"route", "method"},
      .handler = describe_function,
      .masked = false,
  });
  abilities.push_back({
      .name = "blu/run-api-function",
      .group = "blu-api",
      .label = "Run API Function",
      .description = "Call any REST route, such as /wp/v2/comments/5.",
      .effect = Effect::depends,
      .capability = "edit_posts",
      .properties = properties_of({route_properties, R"({
        "data": {"type": "object", "description": "The query for GET and DELETE, else the body."},
        "_fields": {"type": "string", "description": "Comma-separated fields to return."},
        "offset": {"type": "integer", "minimum": 0, "description": "The next_offset of a cut answer."}
      })"}),
      .required = {"route", "method"},
      .closed = true,
      .handler = run_function,
  });
}

}  // namespace platen::gateway
