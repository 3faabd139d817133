#include "gateway/loose_input.h"

#include <fmt/format.h>

#include <array>

#include "base/pattern.h"
#include "content/markup.h"

namespace platen::gateway {
namespace {

struct TermInput {
  const char* route;
  const char* name;
  const char* terms;
  bool is_list;  ///< Otherwise a text with commas, in which WooCommerce takes a name for the id 0.
};

constexpr std::array term_inputs{
    TermInput{"/wp/v2/posts", "categories", "/wp/v2/categories", true},
    TermInput{"/wp/v2/posts", "tags", "/wp/v2/tags", true},
    TermInput{"/wc/v3/products", "category", "/wc/v3/products/categories", false},
    TermInput{"/wc/v3/products", "tag", "/wc/v3/products/tags", false},
    TermInput{"/wc/v3/products", "brand", "/wc/v3/products/brands", false},
    TermInput{"/wc/v3/products", "shipping_class", "/wc/v3/products/shipping_classes", false},
};

std::int64_t term_named(gate::Call& call, const TermInput& input, const std::string& name) {
  // It searches names and slugs as they are stored, where "&" is an entity.
  const Object query{
      {"search", name.substr(0, name.find('&'))}, {"_fields", "id,name,slug,parent"}, {"per_page", 100}};
  const Json found = call.site().rest().get(input.terms, query);
  Array named;
  for (const Json& term : items_of(found)) {
    const std::string own = content::decode_entities(text_of(at(term, "name")));
    if (fold(own) == fold(name) || text_of(at(term, "slug")) == name) named.push_back(term);
  }
  if (named.size() == 1) return integer_of(at(named[0], "id")).value_or(0);
  throw Error(400,
              fmt::format("{} of {} is named \"{}\".", named.empty() ? "None" : "More than one", input.terms,
                          shorten(name, 100)),
              named.empty() ? "Give another name or an id, or create it first." : "Give the id of one.")
      .with("matches", named.empty() ? items_of(found) : named);
}

void name_terms_by_id(gate::Call& call, const TermInput& input, Json& value) {
  Array terms = value.is_string() ? array_of(split(value.get_string(), ",")) : items_of(value);
  bool has_names = false;
  for (Json& term : terms) {
    // WordPress also takes ids with spaces between them.
    static const Pattern ids(R"([-\d\s]*)");
    if (!term.is_string() || ids.matches(term.get_string())) continue;
    term = term_named(call, input, trim(term.get_string()));
    has_names = true;
  }
  if (has_names) value = input.is_list ? Json(terms) : Json(join(texts_of(terms), ","));
}

}  // namespace

void tighten(gate::Call& call, const wordpress::Request& request, Object& input) {
  static const Pattern time_input("date(_.*)?|(modified_)?(before|after)");
  static const Pattern to_the_minute(R"((\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(Z|[+-]\d\d:\d\d)?)");
  for (auto& member : input) {
    if (!member.value().is_string() || !time_input.matches(member.key())) continue;
    if (const auto parts = to_the_minute.groups(trim(member.value().get_string()))) {
      member.value() = fmt::format("{}T{}:00{}", parts->at(0), parts->at(1), parts->at(2));
    }
  }
  for (const TermInput& terms : term_inputs) {
    Json* value = input.if_contains(terms.name);
    // WooCommerce's are filters. In a write, shipping_class is a slug.
    if (value == nullptr || (!terms.is_list && request.method != "GET")) continue;
    if (wordpress::is_under(request.route, terms.route)) name_terms_by_id(call, terms, *value);
  }
}

}  // namespace platen::gateway
