#include "changes/shop_guards.h"

#include <fmt/format.h>

#include "base/pattern.h"
#include "changes/item.h"
#include "changes/state.h"

namespace platen::changes {
namespace {

/// Only an order's amounts may be negative, as a discount is.
void require_prices(Object& fields, const Strings& names, bool may_be_negative = false) {
  static const Pattern price(R"(-?(\d{1,15}(\.\d{1,15})?|\.\d{1,15}))");
  for (const auto& name : names) {
    const Json& value = at(fields, name);
    if (value.is_null()) continue;
    std::string text = trim(text_of(value));
    if (value.is_double() && contains(text, "e-")) {
      text = fmt::format("{:.15f}", value.get_double());
      text.erase(text.find_last_not_of('0') + 1);
    }
    if (value != "" && (!price.matches(text) || (text.starts_with('-') && !may_be_negative))) {
      throw Error(
          400, fmt::format("Not written: {} is {}, which is not a price.", name, shorten(dump(value), 60)),
          R"(Give digits with a dot for decimals and no currency sign, such as "1299.50", or "" for none.)");
    }
    fields[name] = text;
  }
}

/// WooCommerce would drop the new sale price and the present one with it.
void keep_present_sale(const Object& before, const Object& body) {
  const std::string sale = text_of(at(body, "sale_price"));
  const std::string regular = text_of(at(body.contains("regular_price") ? body : before, "regular_price"));
  if (is_blank(at(before, "sale_price")) || sale.empty() ||
      std::strtod(sale.c_str(), nullptr) < std::strtod(regular.c_str(), nullptr)) {
    return;
  }
  throw Error(400,
              fmt::format("Not written: the sale price {} is not below the regular price \"{}\", so "
                          "WooCommerce would end the sale.",
                          sale, regular),
              R"(Give a lower one, or "" to end the sale.)");
}

void require_terms(sites::Connection& site, const std::string& field, Json& terms) {
  if (!terms.is_array()) {
    throw Error(400, fmt::format("Not written: {} must be a list.", field), R"(Give it as [{"id": 5}].)");
  }
  const std::string hint = fmt::format("blu-wc-list-product-{} gives the ids.", field);
  Strings ids;
  for (Json& term : terms.get_array()) {
    if (!term.is_object() && integer_of(term)) term = Object{{"id", id_in(term)}};
    const bool new_tag = field == "tags" && at(term, "name").is_string();
    const bool clears = field == "brands" && at(term, "id") == 0;
    if (id_in(term) == 0 && !new_tag && !clears) {
      throw Error(400, fmt::format("Not written: {} in {} has no id.", shorten(dump(term), 60), field), hint);
    }
    if (id_in(term) != 0) ids.push_back(std::to_string(id_in(term)));
  }
  if (ids.empty()) return;
  for (const Json& known : site.rest().get_all(
           "/wc/v3/products/" + field, {{"include", join(ids, ",")}, {"_fields", "id"}}, ids.size() + 100)) {
    std::erase(ids, text_of(at(known, "id")));
  }
  if (!ids.empty()) {
    throw Error(400,
                fmt::format("Not written: the shop has no product {} with id {}.", field, join(ids, ", ")),
                hint);
  }
}

Error unknown_product(const std::string& what) {
  return {400, fmt::format("Not written: the shop has no {}.", what),
          "blu-wc-products-search finds products."};
}

void require_product(sites::Connection& site, std::int64_t id, std::int64_t variation = 0) {
  const std::string route =
      fmt::format("/wc/v3/products/{}{}", id, variation == 0 ? "" : fmt::format("/variations/{}", variation));
  const auto reply = site.send({.route = route, .query = {{"_fields", "id"}}});
  if (is_missing(reply)) {
    throw unknown_product(variation == 0 ? fmt::format("product {}", id)
                                         : fmt::format("variation {} of product {}", variation, id));
  }
  if (!reply.ok()) throw reply.error();
}

void guard_order_line(sites::Connection& site, const Object& line) {
  const auto product = id_in(at(line, "product_id"));
  const auto variation = id_in(at(line, "variation_id"));
  const std::string sku = text_of(at(line, "sku"));
  if (!sku.empty()) {
    if (is_blank(site.rest().get("/wc/v3/products", {{"sku", sku}, {"_fields", "id"}}))) {
      throw unknown_product("product with the SKU " + sku);
    }
  } else if (product != 0) {
    require_product(site, product, variation);
  } else if (variation != 0) {
    require_product(site, variation);
  }
}

void guard_order(sites::Connection& site, Object& body) {
  for (auto& field : body) {
    if (!is_order_lines(field.key()) || !field.value().is_array()) continue;
    for (Json& line : field.value().get_array()) {
      if (!line.is_object()) continue;
      require_prices(line.get_object(), {"subtotal", "total"}, true);
      if (field.key() == "line_items") guard_order_line(site, line.get_object());
    }
  }
}

void guard_product(sites::Connection& site, const Object& before, Object& body) {
  require_prices(body, {"regular_price", "sale_price"});
  keep_present_sale(before, body);
  for (const char* field : {"categories", "tags", "brands"}) {
    if (!at(body, field).is_null()) require_terms(site, field, body[field]);
  }
  for (const char* field : {"upsell_ids", "cross_sell_ids", "grouped_products"}) {
    for (const Json& id : items_of(at(body, field))) require_product(site, id_in(id));
  }
}

}  // namespace

void guard_shop_write(sites::Connection& site, const Target& target, const Object& before, Object& body) {
  if (target.is("product") || target.is("variation")) guard_product(site, before, body);
  if (target.is("order")) guard_order(site, body);
  static const Pattern coupons(R"(/wc(/v\d|-analytics)/coupons(/\d+)?)");
  if (coupons.matches(target.route())) require_prices(body, {"amount", "minimum_amount", "maximum_amount"});
}

}  // namespace platen::changes
