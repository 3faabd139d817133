#include "gateway/post_types.h"

#include <fmt/format.h>

#include "base/pattern.h"
#include "changes/item.h"

namespace platen::gateway {
namespace {

std::string slug_named(const Json& types, const std::string& name) {
  if (at(types, name).is_object()) return name;
  for (const auto& [slug, type] : members_of(types)) {
    for (const Json& known : {Json(slug), at(type, "rest_base"), at(type, "name"),
                              at(type, "labels", "singular_name"), at(type, "labels", "menu_name")}) {
      if (known.is_string() && fold(known.get_string()) == fold(name)) return slug;
    }
  }
  return "";
}

PostType type_from(gate::Call& call, const std::string& slug, const Json& type) {
  return {slug, changes::find_target(call.site(), sites::collection_of(type))};
}

bool is_template_id(const Json& id) {
  static const Pattern template_id(R"([\w.-]+(/[\w.-]+)?//[\w%-]+)");
  return template_id.matches(text_of(id)) && !contains(text_of(id), "..");
}

}  // namespace

changes::Target PostType::item(const Json& id) const {
  const bool wants_name = collection.is("template");
  if (wants_name ? !is_template_id(id) : integer_of(id).value_or(0) < 1) {
    throw Error(400,
                fmt::format("The id of a {} is {}.", slug, wants_name ? "theme//name" : "a whole number"),
                "blu-cpt-search gives the ids.");
  }
  return {collection.kind, collection.collection, wants_name ? text_of(id) : std::to_string(*integer_of(id))};
}

Error PostType::not_found(const Json& id) const {
  return {404, fmt::format("No {} item found with ID {}.", slug, text_of(id)),
          "Check the id and post_type with blu-cpt-search."};
}

PostType find_post_type(gate::Call& call, const std::string& name) {
  static const std::map<std::string, std::string> elsewhere{
      {"attachment", "blu-list-media and the other media abilities"},
      {"wp_global_styles", "blu-get-global-styles and blu-update-global-styles"},
      {"wp_font_face", "blu-run-api-function"}};
  auto types = call.site().post_types(sites::Age::any);
  if (slug_named(*types, trim(name)).empty()) types = call.site().post_types(sites::Age::fresh);
  const std::string slug = slug_named(*types, trim(name));
  if (slug.empty()) {
    Strings available;
    for (const auto& [known, type] : members_of(*types)) {
      available.push_back(fmt::format("{} (\"{}\")", std::string_view(known), text_of(at(type, "name"))));
    }
    std::ranges::sort(available);
    throw Error(400,
                fmt::format("Unknown post type \"{}\". Pass the slug, REST base, or label. Available: {}.",
                            shorten(trim(name), 100), join(available, ", ")),
                "A type that is not listed is not registered with show_in_rest.");
  }
  if (elsewhere.contains(slug)) {
    throw Error(400, fmt::format("The post type {} is not handled here. Use {}.", slug, elsewhere.at(slug)),
                "Use " + elsewhere.at(slug) + ".");
  }
  return type_from(call, slug, at(*types, slug));
}

PostType post_type_of(gate::Call& call, const Json& id) {
  const bool is_template = is_template_id(id);
  Strings tried;
  for (const auto age : {sites::Age::any, sites::Age::fresh}) {
    const auto types = call.site().post_types(age);
    for (const auto& [slug, declared] : members_of(*types)) {
      const bool may_be = is_template ? slug.starts_with("wp_template") : changes::is_content_type(slug);
      if (!may_be || contains(tried, slug)) continue;
      tried.emplace_back(slug);
      PostType type = type_from(call, slug, declared);
      const auto reply = call.site().send({.route = type.item(id).route(), .query = {{"_fields", "id"}}});
      // WordPress looks at the type before the permission, so a refusal means that the item is of this type.
      if (reply.status != 404) return type;
    }
  }
  throw Error(404,
              fmt::format("No post, page, template or custom item has the ID {}.", shorten(text_of(id), 100)),
              "Search for it first.");
}

}  // namespace platen::gateway
