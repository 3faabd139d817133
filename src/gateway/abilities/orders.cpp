// WooCommerce's orders and reports.
#include <fmt/format.h>

#include "gateway/abilities/all.h"
#include "gateway/fields.h"
#include "gateway/rest_ability.h"

namespace platen::gateway {
namespace {

Answer read_report(const Ability& ability, Call& call) {
  auto request = request_for(ability, call);
  return read_page(call, std::move(request), take_fields(call.input()));
}

}  // namespace

void add_order_abilities(Abilities& abilities) {
  abilities.push_back({
      .name = "blu/wc-orders-search",
      .group = "blu-wc-orders",
      .label = "Search WooCommerce Orders",
      .description = "Find or list orders.",
      .effect = Effect::read,
      .capability = "edit_shop_orders",
      .properties = properties_of(
          {R"({"status": {"type": "string", "description": "Such as processing or completed."}})",
           paging_properties}),
      .rest = "GET /wc/v3/orders",
  });
  const std::vector<std::pair<std::string, std::string>> totals{{"Coupons", "by type"},
                                                                {"Customers", "paying or not"},
                                                                {"Orders", "by status"},
                                                                {"Products", "by type"},
                                                                {"Reviews", "by rating"}};
  for (const auto& [subject, split_by] : totals) {
    abilities.push_back({
        .name = fmt::format("blu/wc-reports-{}-totals", lower(subject)),
        .group = "blu-wc-reports",
        .label = fmt::format("Get WooCommerce {} Report", subject),
        .description = fmt::format("Count {}, {}.", lower(subject), split_by),
        .effect = Effect::read,
        .capability = "view_woocommerce_reports",
        .rest = fmt::format("GET /wc/v3/reports/{}/totals", lower(subject)),
        .handler = read_report,
    });
  }
  abilities.push_back({
      .name = "blu/wc-reports-sales",
      .group = "blu-wc-reports",
      .label = "Get WooCommerce Sales Report",
      .description = "Sales for a period, or from date_min to date_max.",
      .effect = Effect::read,
      .capability = "view_woocommerce_reports",
      .properties = R"({"period": {"type": "string", "description": "week, month, last_month or year."}})",
      .rest = "GET /wc/v3/reports/sales",
      .handler = read_report,
  });
}

}  // namespace platen::gateway
