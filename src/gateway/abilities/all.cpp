#include "gateway/abilities/all.h"

namespace platen::gateway {

const std::vector<Ability>& built_in_abilities() {
  static const std::vector<Ability> all = [] {
    Abilities declarations;
    for (const auto add :
         {add_post_abilities, add_term_abilities, add_media_abilities, add_custom_type_abilities,
          add_user_abilities, add_site_abilities, add_style_abilities, add_product_abilities,
          add_product_term_abilities, add_order_abilities, add_woocommerce_rest_abilities, add_api_abilities,
          add_content_abilities, add_change_abilities}) {
      add(declarations);
    }
    std::vector<Ability> abilities;
    abilities.reserve(declarations.size());
    for (auto& declaration : declarations) {
      if (std::ranges::count(abilities, declaration.name, &Ability::name) > 0) {
        throw std::logic_error("the ability " + declaration.name + " is declared twice");
      }
      abilities.emplace_back(std::move(declaration));
    }
    return abilities;
  }();
  return all;
}

std::string properties_of(std::initializer_list<std::string_view> parts) {
  Object properties;
  for (const auto part : parts) assign(properties, parse_json(part).as_object());
  return dump(properties);
}

}  // namespace platen::gateway
