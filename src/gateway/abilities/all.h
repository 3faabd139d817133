// The built-in abilities, one subject to a file.
#pragma once

#include "gateway/ability.h"

namespace platen::gateway {

void add_post_abilities(Abilities& abilities);
void add_term_abilities(Abilities& abilities);
void add_media_abilities(Abilities& abilities);
void add_custom_type_abilities(Abilities& abilities);
void add_user_abilities(Abilities& abilities);
void add_site_abilities(Abilities& abilities);
void add_style_abilities(Abilities& abilities);
void add_api_abilities(Abilities& abilities);
void add_product_abilities(Abilities& abilities);
void add_product_term_abilities(Abilities& abilities);
void add_order_abilities(Abilities& abilities);
void add_woocommerce_rest_abilities(Abilities& abilities);
void add_content_abilities(Abilities& abilities);
void add_change_abilities(Abilities& abilities);

/// Joins the `properties` of several schemas.
std::string properties_of(std::initializer_list<std::string_view> parts);

inline constexpr const char* id_property = R"({"id": {"type": "integer", "minimum": 1}})";
inline constexpr const char* search_property = R"({"search": {"type": "string"}})";
inline constexpr const char* paging_properties = R"({
  "page": {"type": "integer", "minimum": 1},
  "per_page": {"type": "integer", "minimum": 1, "maximum": 100}
})";

}  // namespace platen::gateway
