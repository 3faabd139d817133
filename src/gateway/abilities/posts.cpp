// Posts and pages.
#include <fmt/format.h>

#include "gateway/abilities/all.h"

namespace platen::gateway {
namespace {

constexpr const char* text_properties = R"({
  "title": {"type": "string"},
  "content": {"type": "string", "description": "Block markup or HTML."},
  "excerpt": {"type": "string"},
  "status": {"type": "string", "description": "draft, pending, private, publish or future."}
})";

struct PostType {
  std::string noun;
  std::string label;
  std::string properties;
  std::map<std::string, std::string> renamed;
  std::string more_fields;  ///< Some that the route takes and that are not declared.
};

void add_type(Abilities& abilities, const PostType& type) {
  const std::string plural = type.noun + "s";
  const std::string group = "blu-" + plural;
  const std::string route = "/wp/v2/" + plural;
  const std::string editing = "edit_" + plural;
  abilities.push_back({
      .name = fmt::format("blu/{}-search", plural),
      .group = group,
      .label = fmt::format("Search {}s", type.label),
      .description =
          fmt::format("Find or list {}, drafts included. blu-get-{} reads one.", plural, type.noun),
      .effect = Effect::read,
      .capability = editing,
      .properties = properties_of(
          {search_property,
           R"({"status": {"type": "string", "description": "Comma-separated. Default: all but trash."}})",
           paging_properties}),
      .rest = "GET " + route,
      .defaults = {{"status", "publish,future,draft,pending,private"}},
  });
  abilities.push_back({
      .name = "blu/get-" + type.noun,
      .group = group,
      .label = "Get " + type.label,
      .description = fmt::format("Read one {} with its raw content.", type.noun),
      .effect = Effect::read,
      .capability = editing,
      .properties = id_property,
      .required = {"id"},
      .rest = "GET " + route + "/{id}",
  });
  abilities.push_back({
      .name = "blu/add-" + type.noun,
      .group = group,
      .label = "Add " + type.label,
      .description =
          fmt::format("Create a {}, by default a draft. Also takes {}.", type.noun, type.more_fields),
      .effect = Effect::create,
      .capability = editing,
      .properties = type.properties,
      .required = {"title", "content"},
      .rest = "POST " + route,
      .renamed = type.renamed,
  });
  abilities.push_back({
      .name = "blu/update-" + type.noun,
      .group = group,
      .label = "Update " + type.label,
      .description = fmt::format(
          "Change a {}'s fields. content replaces all of it; for a part use platen-edit-content.", type.noun),
      .effect = Effect::update,
      .capability = editing,
      .properties = properties_of({id_property, type.properties}),
      .required = {"id"},
      .rest = "PUT " + route + "/{id}",
      .renamed = type.renamed,
  });
  abilities.push_back({
      .name = "blu/delete-" + type.noun,
      .group = group,
      .label = "Delete " + type.label,
      .description = fmt::format("Move a {} to the trash.", type.noun),
      .effect = Effect::remove,
      .capability = "delete_" + plural,
      .properties = id_property,
      .required = {"id"},
      .rest = "DELETE " + route + "/{id}",
  });
}

}  // namespace

void add_post_abilities(Abilities& abilities) {
  add_type(abilities, {.noun = "post",
                       .label = "Post",
                       .properties = text_properties,
                       .more_fields = "categories and tags (names or ids), date (to schedule it), slug, "
                                      "featured_media (an image's id), meta"});
  add_type(abilities,
           {.noun = "page",
            .label = "Page",
            .properties = properties_of(
                {text_properties, R"({"parent": {"type": "integer"}, "order": {"type": "integer"}})"}),
            .renamed = {{"order", "menu_order"}},
            .more_fields = "slug, template, featured_media, meta"});
}

}  // namespace platen::gateway
