// WooCommerce products.
#include <fmt/format.h>

#include "changes/state.h"
#include "gateway/abilities/all.h"
#include "gateway/fields.h"
#include "gateway/rest_ability.h"

namespace platen::gateway {
namespace {

constexpr const char* product_properties = R"({
  "name": {"type": "string"},
  "description": {"type": "string"},
  "short_description": {"type": "string"},
  "regular_price": {"type": "string", "description": "Such as 19.99."},
  "sale_price": {"type": "string", "description": "Empty for none."},
  "categories": {"type": "array",
      "items": {"type": ["object", "integer"], "properties": {"id": {"type": "integer"}}}},
  "tags": {"type": "array",
      "items": {"type": ["object", "integer"], "properties": {"id": {"type": "integer"}}}},
  "brands": {"type": "array",
      "items": {"type": ["object", "integer"], "properties": {"id": {"type": "integer"}}}},
  "status": {"type": "string",
      "enum": ["draft", "pending", "private", "publish", "future", "auto-draft", "trash"]}
})";

Answer add_product(const Ability& ability, Call& call) {
  auto request = request_for(ability, call);
  const Strings fields = take_fields(call.input());
  Array attributes;
  for (const Json& attribute : items_of(at(request.body, "variation_attributes"))) {
    attributes.emplace_back(Object{{"name", at(attribute, "name")},
                                   {"options", at(attribute, "terms")},
                                   {"position", attributes.size()},
                                   {"visible", true},
                                   {"variation", true}});
  }
  request.body.erase("variation_attributes");
  if (attributes.empty()) return write_one(call, {.request = std::move(request)}, fields);

  // A variable product has no price of its own; its variations have.
  changes::Write variation{.request = {.method = "POST",
                                       .route = request.route + "/0/variations",
                                       .body = pick(request.body, {"regular_price", "sale_price"})},
                           .label = "variation."};
  for (const auto& price : variation.request.body) request.body.erase(price.key());
  assign(request.body, {{"type", "variable"}, {"attributes", attributes}});
  call.change().check(variation);

  const std::string collection = request.route;
  const Json product = call.change().write({.request = std::move(request)}).value();
  const std::string route = fmt::format("{}/{}", collection, changes::id_in(product));
  variation.request.route = route + "/variations";
  call.change().write(std::move(variation)).value();
  if (call.change().options().dry_run) return {};

  Answer answer = read_one(
      call, changes::find_target(call.site(), route),
      fields.empty() ? united(changes::kind_named("product").row, {"attributes", "variations"}) : fields);
  call.change().report().version = text_of(at(answer.beside, "version"));
  return answer;
}

Answer update_product(const Ability& ability, Call& call) {
  changes::Write write{.request = request_for(ability, call)};
  const bool replaces = is_true(at(write.request.body, "replace_terms"));
  write.request.body.erase("replace_terms");
  write.prepare = [replaces](const Object& product, wordpress::Request& request) {
    for (const char* field : {"categories", "tags", "brands"}) {
      if (!at(request.body, field).is_array()) continue;
      Array& terms = request.body[field].get_array();
      if (replaces && terms.empty()) {
        assign(request.body, changes::body_for(changes::kind_named("product"), {{field, Array()}}, product));
      }
      if (replaces || terms.empty()) continue;
      for (const Json& present : items_of(at(product, field))) {
        if (std::ranges::count(terms, changes::id_in(present), changes::id_in) == 0) terms.push_back(present);
      }
    }
    return true;
  };
  return write_one(call, std::move(write), take_fields(call.input()));
}

}  // namespace

void add_product_abilities(Abilities& abilities) {
  abilities.push_back({
      .name = "blu/wc-products-search",
      .group = "blu-wc-products",
      .label = "Search WooCommerce Products",
      .description = "Find or list products.",
      .effect = Effect::read,
      .capability = "edit_products",
      .properties = properties_of({search_property, paging_properties}),
      .rest = "GET /wc/v3/products",
  });
  abilities.push_back({
      .name = "blu/wc-get-product",
      .group = "blu-wc-products",
      .label = "Get WooCommerce Product",
      .description = "Read one product.",
      .effect = Effect::read,
      .capability = "edit_products",
      .properties = id_property,
      .required = {"id"},
      .rest = "GET /wc/v3/products/{id}",
  });
  abilities.push_back({
      .name = "blu/wc-add-product",
      .group = "blu-wc-products",
      .label = "Add WooCommerce Product",
      .description = "Create a product, by default a draft. Also takes sku, images, stock_quantity.",
      .effect = Effect::create,
      .capability = "edit_products",
      .properties = properties_of({product_properties, R"({
        "type": {"type": "string"},
        "variation_attributes": {"type": "array", "description": "Makes it a variable product.", "items": {
          "type": "object",
          "properties": {"name": {"type": "string"}, "terms": {"type": "array", "items": {"type": "string"}}},
          "required": ["name", "terms"]
        }}
      })"}),
      .required = {"name"},
      .rest = "POST /wc/v3/products",
      .defaults = {{"status", "draft"}},
      .handler = add_product,
  });
  abilities.push_back({
      .name = "blu/wc-update-product",
      .group = "blu-wc-products",
      .label = "Update WooCommerce Product",
      .description =
          "Change a product's price, sale price, stock, text or terms. Terms are added to those it has.",
      .effect = Effect::update,
      .capability = "edit_products",
      .properties = properties_of(
          {id_property, product_properties,
           R"({"replace_terms": {"type": "boolean", "description": "Set the lists of terms instead."}})"}),
      .required = {"id"},
      .rest = "PUT /wc/v3/products/{id}",
      .handler = update_product,
  });
  abilities.push_back({
      .name = "blu/wc-delete-product",
      .group = "blu-wc-products",
      .label = "Delete WooCommerce Product",
      .description = "Move a product to the trash, or with force delete it permanently.",
      .effect = Effect::remove,
      .capability = "delete_products",
      .properties = properties_of({id_property, R"({"force": {"type": "boolean"}})"}),
      .required = {"id"},
      .rest = "DELETE /wc/v3/products/{id}",
  });
}

}  // namespace platen::gateway
