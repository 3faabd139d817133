#include "changes/kinds.h"

#include "base/pattern.h"

namespace platen::changes {
namespace {

Strings words(std::string_view text) {
  return split(text, " ");
}

struct KnownRoute {
  Pattern collection;
  std::string kind;
};

/// The kind whose collection this is, among those that need no look at the site.
const Kind* built_in_kind(const std::string& collection) {
  static const std::vector<KnownRoute> routes{
      {Pattern("/wp/v2/(posts|pages|blocks|navigation)"), "post"},
      {Pattern("/wp/v2/media"), "media"},
      {Pattern("/wp/v2/(categories|tags)"), "term"},
      {Pattern("/wp/v2/menus"), "menu"},
      {Pattern("/wp/v2/menu-items"), "menu item"},
      {Pattern("/wp/v2/users"), "user"},
      {Pattern("/wp/v2/comments"), "comment"},
      {Pattern("/wp/v2/settings"), "settings"},
      {Pattern("/wp/v2/global-styles"), "global styles"},
      {Pattern("/wc(/v[23]|-analytics)/products"), "product"},
      {Pattern(R"(/wc(/v[23]|-analytics)/products/\d+/variations)"), "variation"},
      {Pattern("/wc(/v[23]|-analytics)/products/(categories|tags|brands)"), "product term"},
      {Pattern("/wc(/v[23]|-analytics)/orders"), "order"},

  };
  for (const auto& route : routes) {
    if (route.collection.matches(collection)) return &kind_named(route.kind);
  }
  return nullptr;
}

const Kind* custom_kind(sites::Connection& site, const std::string& collection, sites::Age age) {
  const auto types = site.post_types(age);
  for (const auto& [slug, type] : members_of(*types)) {
    if (is_content_type(slug) && lower(sites::collection_of(type)) == collection) return &kind_named("post");
  }
  const auto taxonomies = site.taxonomies(age);
  for (const auto& taxonomy : members_of(*taxonomies)) {
    if (lower(sites::collection_of(taxonomy.value())) == collection) return &kind_named("term");
  }
  return nullptr;
}

}  // namespace

const std::vector<Kind>& all_kinds() {
  static const Strings offer = words(
      "status description sku regular_price sale_price date_on_sale_from date_on_sale_to manage_stock "
      "stock_quantity stock_status attributes menu_order meta_data");
  static const std::vector<Kind> kinds{
      {.name = "post",
       .family = "post",
       .editable =
           words("title content excerpt status date date_gmt slug password author featured_media parent "
                 "menu_order comment_status ping_status format sticky template categories tags meta"),
       .row = words("id title status date link"),
       .shown = words("type modified"),
       .has_trash = true,
       .capability = "edit_others_posts",
       .own_capability = "edit_posts"},
      {.name = "media",
       .family = "post",
       .editable = words("title caption description alt_text date date_gmt slug author post comment_status "
                         "ping_status meta"),
       .row = words("id title mime_type source_url alt_text date"),
       .shown = words("media_type media_details"),
       .capability = "edit_others_posts",
       .own_capability = "upload_files"},
      {.name = "template",
       .editable = words("title content description slug theme area source"),
       .row = words("id title status source"),
       .shown = words("type has_theme_file modified"),
       .capability = "edit_theme_options"},
      {.name = "global styles",
       .family = "post",
       .editable = words("title settings styles"),
       .row = words("id title"),
       .capability = "edit_theme_options"},
      {.name = "term",
       .family = "term",
       .editable = words("name description slug parent meta"),
       .row = words("id name slug parent count"),
       .shown = words("taxonomy"),
       .capability = "manage_categories",
       .own_capability = "edit_posts"},
      {.name = "menu",
       .family = "term",
       .editable = words("name description slug locations auto_add meta"),
       .row = words("id name slug locations"),
       .capability = "edit_theme_options"},
      {.name = "menu item",
       .family = "post",
       .editable = words("title type status parent attr_title classes description menu_order object "
                         "object_id target url xfn menus meta"),
       .row = words("id title url menus parent"),
       .capability = "edit_theme_options"},
      {.name = "comment",
       .family = "comment",
       .editable =
           words("content status post parent author author_name author_email author_url date date_gmt meta"),
       .row = words("id post author_name status date"),
       .has_trash = true,
       .capability = "moderate_comments",
       .own_capability = "edit_posts"},
      {.name = "user",
       .family = "user",
       .editable =
           words("username name first_name last_name email url description locale nickname slug roles meta"),
       .row = words("id username name email roles"),
       .shown = words("registered_date"),
       .capability = "edit_users"},
      {.name = "settings", .capability = "manage_options"},
      {.name = "product",
       .family = "post",
       .editable = united(
           words(
               "name slug type short_description featured catalog_visibility categories tags brands images"),
           offer),
       .row = words("id name status type sku price stock_status"),
       .shown = words("permalink variations"),
       .has_trash = true,
       .capability = "edit_others_products"},
      {.name = "variation",
       .family = "post",
       .editable = united(offer, {"image"}),
       .row = words("id status sku price attributes"),
       .has_trash = true,
       .capability = "edit_others_products"},
      {.name = "product term",
       .family = "term",
       .editable = words("name slug description parent display image menu_order"),
       .row = words("id name slug parent count"),
       .capability = "manage_product_terms"},
      {.name = "order",
       .family = "order",
       .editable = words(
           "status currency customer_id customer_note billing shipping payment_method payment_method_title "
           "transaction_id line_items shipping_lines fee_lines coupon_lines meta_data"),
       .row = words("id status date_created total currency customer_id billing.first_name billing.last_name"),
       .shown = words("number total_tax shipping_total discount_total date_paid refunds"),
       .has_trash = true,
       .capability = "edit_shop_orders"},
      {.name = "other", .capability = "manage_options", .own_capability = "edit_posts"},
  };
  return kinds;
}

const Kind& kind_named(std::string_view name) {
  const auto kind = std::ranges::find(all_kinds(), name, &Kind::name);
  if (kind == all_kinds().end()) throw std::logic_error("unknown kind: " + std::string(name));
  return *kind;
}

std::string Target::name() const {
  if (is("other")) return collection;
  return trim((collection == "/wp/v2/pages" ? "page" : kind->name) + " " + item);
}

Target find_target(sites::Connection& site, const std::string& route) {
  static const Pattern templates(R"((/wp/v2/template(?:s|-parts))(?:/+(.+?)/+([^/]+))?)");
  static const Pattern history(R"(/(revisions|autosaves)(/\d+)?$)");
  static const Pattern numbered(R"((.+)/0*(\d+))");
  Target other{&kind_named("other"), route, ""};
  if (history.occurs_in(route)) return other;
  if (const auto parts = templates.groups(replace_all(route, "//", "/"))) {
    const std::string id = (*parts)[1].empty() ? "" : (*parts)[1] + "//" + (*parts)[2];
    return {&kind_named("template"), lower((*parts)[0]), id};
  }

  const std::string path = wordpress::canonical(route);
  if (path == "/wp/v2/users/me") {
    return {&kind_named("user"), "/wp/v2/users", std::to_string(site.account()->id)};
  }
  const Strings parts = numbered.groups(path).value_or(Strings{path, ""});
  const Kind* kind = built_in_kind(parts[0]);
  for (const auto age : {sites::Age::any, sites::Age::fresh}) {
    if (kind == nullptr) kind = custom_kind(site, parts[0], age);
  }
  return kind != nullptr ? Target{kind, parts[0], parts[1]} : other;
}

bool is_content_type(std::string_view slug) {
  static const Strings records = words(
      "attachment nav_menu_item wp_template wp_template_part wp_global_styles wp_font_family wp_font_face");
  return !contains(records, slug);
}

}  // namespace platen::changes
