// Categories and tags.
#include <fmt/format.h>

#include "gateway/abilities/all.h"
#include "gateway/fields.h"
#include "gateway/rest_ability.h"

namespace platen::gateway {
namespace {

Answer list_terms(const Ability& ability, Call& call) {
  auto request = request_for(ability, call);
  const Strings fields = take_fields(call.input());
  return read_all_pages(call, std::move(request), fields.empty() ? changes::kind_named("term").row : fields);
}

void add_taxonomy(Abilities& abilities, const std::string& label, const std::string& plural_label) {
  constexpr const char* text_properties =
      R"({"name": {"type": "string"}, "description": {"type": "string"}})";
  const std::string noun = lower(label);
  const std::string plural = lower(plural_label);
  const std::string group = "blu-" + plural;
  const std::string route = "/wp/v2/" + plural;
  abilities.push_back({
      .name = "blu/list-" + plural,
      .group = group,
      .label = "List " + plural_label,
      .description = fmt::format("List every post {}.", noun),
      .effect = Effect::read,
      .capability = "edit_posts",
      .properties = properties_of({search_property, paging_properties}),
      .rest = "GET " + route,
      .handler = list_terms,
  });
  abilities.push_back({
      .name = "blu/add-" + noun,
      .group = group,
      .label = "Add " + label,
      .description = fmt::format("Create a post {}.", noun),
      .effect = Effect::create,
      .capability = "manage_categories",
      .properties = properties_of({text_properties, R"({"slug": {"type": "string"}})"}),
      .required = {"name"},
      .rest = "POST " + route,
  });
  abilities.push_back({
      .name = "blu/update-" + noun,
      .group = group,
      .label = "Update " + label,
      .description = fmt::format("Rename or describe a post {}.", noun),
      .effect = Effect::update,
      .capability = "manage_categories",
      .properties = properties_of({id_property, text_properties}),
      .required = {"id"},
      .rest = "PUT " + route + "/{id}",
  });
  abilities.push_back({
      .name = "blu/delete-" + noun,
      .group = group,
      .label = "Delete " + label,
      .description = fmt::format("Delete a post {} permanently.", noun),
      .effect = Effect::remove,
      .capability = "manage_categories",
      .properties = id_property,
      .required = {"id"},
      .rest = "DELETE " + route + "/{id}",
      .forced = {{"force", true}},
  });
}

}  // namespace

void add_term_abilities(Abilities& abilities) {
  add_taxonomy(abilities, "Category", "Categories");
  add_taxonomy(abilities, "Tag", "Tags");
}

}  // namespace platen::gateway
