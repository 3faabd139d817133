#include "gateway/abilities/all.h"

namespace platen::gateway {

void add_user_abilities(Abilities& abilities) {
  constexpr const char* roles_property = R"({"roles": {"type": "array", "items": {"type": "string"}}})";
  constexpr const char* profile_properties =
      R"({"email": {"type": "string"}, "first_name": {"type": "string"}, "last_name": {"type": "string"}})";
  const Object in_edit_context{{"context", "edit"}};
  abilities.push_back({
      .name = "blu/users-search",
      .group = "blu-users",
      .label = "Search Users",
      .description = "Find or list users.",
      .effect = Effect::read,
      .capability = "list_users",
      .properties = properties_of({search_property, roles_property, paging_properties}),
      .rest = "GET /wp/v2/users",
      .forced = in_edit_context,
  });
  abilities.push_back({
      .name = "blu/get-user",
      .group = "blu-users",
      .label = "Get User",
      .description = "Read one user's profile and roles.",
      .effect = Effect::read,
      .capability = "list_users",
      .properties = id_property,
      .required = {"id"},
      .rest = "GET /wp/v2/users/{id}",
      .forced = in_edit_context,
  });
  abilities.push_back({
      .name = "blu/add-user",
      .group = "blu-users",
      .label = "Add User",
      .description = "Create a user.",
      .effect = Effect::create,
      .capability = "create_users",
      .properties = properties_of({R"({
        "username": {"type": "string"},
        "password": {"type": "string"},
        "roles": {"type": "array", "items": {"type": "string"}, "minItems": 1}
      })",
                                   profile_properties}),
      .required = {"username", "email", "password", "roles"},
      .rest = "POST /wp/v2/users",
      .forced = in_edit_context,
  });
  abilities.push_back({
      .name = "blu/update-user",
      .group = "blu-users",
      .label = "Update User",
      .description = "Change a user's profile or roles.",
      .effect = Effect::update,
      .capability = "edit_users",
      .properties = properties_of({id_property, profile_properties, roles_property}),
      .required = {"id"},
      .rest = "PUT /wp/v2/users/{id}",
      .forced = in_edit_context,
  });
  abilities.push_back({
      .name = "blu/delete-user",
      .group = "blu-users",
      .label = "Delete User",
      .description = "Delete a user permanently. One who owns content needs reassign.",
      .effect = Effect::remove,
      .capability = "delete_users",
      .properties = properties_of(
          {id_property,
           R"({"reassign": {"type": "integer", "description": "The user who gets their content."}})"}),
      .required = {"id"},
      .rest = "DELETE /wp/v2/users/{id}",
      .defaults = {{"reassign", false}},
      .forced = {{"force", true}},
  });
}

}  // namespace platen::gateway
