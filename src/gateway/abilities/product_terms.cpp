// WooCommerce's product categories, tags and brands.
#include <fmt/format.h>

#include "base/pattern.h"
#include "changes/state.h"
#include "content/markup.h"
#include "gateway/abilities/all.h"
#include "gateway/fields.h"
#include "gateway/rest_ability.h"

namespace platen::gateway {
namespace {

constexpr std::size_t max_terms_read = 20'000;

/// A regular expression between slashes, or else a piece of the name.
std::function<bool(const std::string&)> name_filter(const std::string& text) {
  static const Pattern delimited("/(.+)/[a-z]*");
  if (const auto parts = delimited.groups(text)) {
    const Pattern expression(parts->front());
    if (expression.valid()) {
      return [expression](const std::string& name) { return expression.occurs_in(name); };
    }
  }
  return [piece = fold(text)](const std::string& name) { return contains(fold(name), piece); };
}

Answer list_terms(const Ability& ability, Call& call) {
  auto request = request_for(ability, call);
  const Strings given = take_fields(call.input());
  const Strings& fields = given.empty() ? ability.row : given;
  const Strings patterns = texts_of(at(request.query, "patterns"));
  request.query.erase("patterns");
  if (patterns.empty()) return read_all_pages(call, std::move(request), fields);

  if (!contains(fields, "*")) request.query["_fields"] = join(united(fields, {"name"}), ",");
  std::vector<std::function<bool(const std::string&)>> filters;
  std::ranges::transform(patterns, std::back_inserter(filters), name_filter);
  Array rows;
  for (const Json& term : call.site().rest().get_all(request.route, request.query, max_terms_read)) {
    const std::string name = content::decode_entities(text_of(at(term, "name")));
    if (std::ranges::any_of(filters, [&](const auto& keeps) { return keeps(name); })) {
      rows.push_back(select_fields(term, fields));
    }
  }
  return {.message = rows, .beside = {{"total", rows.size()}, {"page", 1}, {"pages", 1}}};
}

class TermMaker {
 public:
  TermMaker(Call& call, std::string route) : call_(call), route_(std::move(route)) {}

  /// Returns the id of the term, new or not.
  std::int64_t make(const std::string& name, std::int64_t parent) {
    Object body{{"name", name}};
    if (parent != 0) body["parent"] = parent;
    const Strings& row = changes::kind_named("product term").row;
    auto reply = call_.change().write(
        {.request = {.method = "POST", .route = route_, .body = body}, .label = name + ": "});
    const bool exists = reply.code() == "term_exists";
    const Json term =
        exists ? call_.site().rest().get(route_ + "/" + text_of(at(reply.body, "data", "resource_id")))
               : std::move(reply).value();
    // A chain may pass through a term that an earlier chain made.
    const auto is_listed = [&](const Array& terms) {
      return std::ranges::count(terms, changes::id_in(term), changes::id_in) > 0;
    };
    if (!is_listed(created_) && !is_listed(existing_)) {
      (exists ? existing_ : created_).push_back(select_fields(term, row));
    }
    return changes::id_in(term);
  }

  Answer answer() const {
    call_.change().report().version.clear();
    return {
        .status = created_.empty() ? 200 : 201,
        .message = Object{
            {"total", created_.size() + existing_.size()}, {"created", created_}, {"existing", existing_}}};
  }

 private:
  Call& call_;
  std::string route_;
  Array created_;
  Array existing_;
};

Answer add_terms(const Ability& ability, Call& call) {
  const bool chains = is_true(at(call.input(), "is_google_tax"));
  const bool nests = is_true(at(call.input(), "hierarchical"));
  const Strings entries = texts_of(at(call.input(), ability.required.front()));
  if (std::ranges::any_of(entries, [](const auto& entry) { return trim(entry, " \t\r\n>").empty(); })) {
    throw gate::Refusal::invalid_input(ability.name, "a name is empty.");
  }
  TermMaker maker(call, ability.route());
  std::int64_t parent = 0;
  for (const auto& entry : entries) {
    if (chains || !nests) parent = 0;
    for (const auto& name : chains ? split(entry, ">") : Strings{trim(entry)}) {
      parent = maker.make(name, parent);
    }
  }
  return maker.answer();
}

struct Taxonomy {
  std::string label;
  std::string plural_label;
  Strings row;
  std::string add_options = "{}";
};

void add_taxonomy(Abilities& abilities, const Taxonomy& taxonomy) {
  const std::string noun = lower(taxonomy.label);
  const std::string plural = lower(taxonomy.plural_label);
  const std::string route = "/wc/v3/products/" + plural;
  abilities.push_back({
      .name = "blu/wc-list-product-" + plural,
      .group = "blu-wc-products",
      .label = "List WooCommerce Product " + taxonomy.plural_label,
      .description = fmt::format("List every product {}.", noun),
      .effect = Effect::read,
      .capability = "edit_products",
      .properties = R"({
        "patterns": {"type": "array", "items": {"type": "string"}, "maxItems": 5,
                     "description": "Keep names that hold one of these texts or /regexes/."}
      })",
      .rest = "GET " + route,
      .row = taxonomy.row,
      .handler = list_terms,
  });
  abilities.push_back({
      .name = "blu/wc-add-product-" + noun,
      .group = "blu-wc-products",
      .label = "Add WooCommerce Product " + taxonomy.label,
      .description = fmt::format("Create a product {} for each name that is new.", noun),
      .effect = Effect::create,
      .capability = "manage_product_terms",
      .properties = properties_of(
          {"{\"" + plural +
               R"(": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 100}})",
           taxonomy.add_options}),
      .required = {plural},
      .closed = true,
      .rest = "POST " + route,
      .handler = add_terms,
  });
  abilities.push_back({
      .name = "blu/wc-update-product-" + noun,
      .group = "blu-wc-products",
      .label = "Update WooCommerce Product " + taxonomy.label,
      .description = fmt::format("Rename a product {}.", noun),
      .effect = Effect::update,
      .capability = "manage_product_terms",
      .properties = properties_of({id_property, R"({"name": {"type": "string"}})"}),
      .required = {"id"},
      .rest = "PUT " + route + "/{id}",
  });
  abilities.push_back({
      .name = "blu/wc-delete-product-" + noun,
      .group = "blu-wc-products",
      .label = "Delete WooCommerce Product " + taxonomy.label,
      .description = fmt::format("Delete a product {} permanently.", noun),
      .effect = Effect::remove,
      .capability = "delete_product_terms",
      .properties = id_property,
      .required = {"id"},
      .rest = "DELETE " + route + "/{id}",
      .forced = {{"force", true}},
  });
}

}  // namespace

void add_product_term_abilities(Abilities& abilities) {
  add_taxonomy(
      abilities,
      {.label = "Category", .plural_label = "Categories", .row = {"id", "name", "parent"}, .add_options = R"({
    "hierarchical": {"type": "boolean", "default": false,
                     "description": "Make each a child of the one before."},
    "is_google_tax": {"type": "boolean", "default": false,
                     "description": "Each entry is a chain such as A > B > C."}
  })"});
  add_taxonomy(abilities, {.label = "Tag", .plural_label = "Tags", .row = {"id", "name"}});
  add_taxonomy(abilities, {.label = "Brand", .plural_label = "Brands", .row = {"id", "name"}});
}

}  // namespace platen::gateway
