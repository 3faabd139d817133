// The plugins on offer for new sites.
#include <fmt/format.h>

#include "content/markup.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Plugin;

constexpr std::size_t largest_zip = 100 * megabyte;

Object describe(const Plugin& plugin) {
  return {{"id", plugin.id},
          {"kind", plugin.kind},
          {"slug", plugin.slug},
          {"name", plugin.name},
          {"version", or_null(plugin.version)},
          {"isDefault", plugin.is_default},
          {"createdAt", plugin.created_at}};
}

Reply answer_with(const Plugin& plugin) {
  return {.body = Object{{"plugin", describe(plugin)}}};
}

/// The plugin's name in the directory.
std::string look_up(const Call& call, const std::string& slug) {
  const Json found = ask_directory(call, "plugin_information", {{"request[slug]", slug}},
                                   "Try later, or pass force: true to offer it unchecked.");
  if (!at(found, "error").is_null() || is_blank(at(found, "name"))) {
    throw Error(400, fmt::format("wordpress.org offers no plugin with the slug {}.", slug),
                "Take the slug from the address of its page.");
  }
  return content::decode_entities(text_of(at(found, "name")));
}

Reply list_plugins(Call& call) {
  Array items;
  for (const Plugin& plugin : call.platform().catalog.list()) items.emplace_back(describe(plugin));
  return {.body = Object{{"items", items}}};
}

Reply offer_plugin(Call& call) {
  const std::string slug = call.text("slug");
  const std::string found = call.flag("force") ? slug : look_up(call, slug);
  return answer_with(
      call.platform().catalog.add({.slug = slug,
                                   .name = call.text("name").empty() ? found : call.text("name"),
                                   .is_default = call.flag("isDefault")}));
}

Reply offer_zip(Call& call) {
  // The form's own lines do not count against the zip.
  const std::string body = call.request().read_body(largest_zip + 4096);
  const auto zip = http::form_field(call.request().headers, body, "file");
  if (!zip) {
    throw Error(400, "The body is not multipart/form-data with the zip in a field named file.",
                "With curl, use -F file=@plugin.zip.");
  }
  return answer_with(call.platform().catalog.add_zip(*zip));
}

Reply edit_plugin(Call& call) {
  Plugin plugin = call.platform().catalog.get(call.number("id").value());
  if (call.body().empty()) throw Error(400, "Give name or isDefault.");
  if (call.body().contains("name")) plugin.name = call.text("name");
  if (call.body().contains("isDefault")) plugin.is_default = call.flag("isDefault");
  call.platform().catalog.save(plugin);
  return answer_with(plugin);
}

Reply withdraw_plugin(Call& call) {
  call.platform().catalog.remove(call.platform().catalog.get(call.number("id").value()));
  return {};
}

const std::string editable = R"(
  "name": {"type": "string", "minLength": 1, "maxLength": 200},
  "isDefault": {"type": "boolean", "description": "New sites get it unless they choose their own."}})";

}  // namespace

Declarations catalog_operations() {
  return {
      {.endpoint = "GET /api/plugins",
       .summary = "List the catalog of plugins that sites can be given.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{items: [{id, kind, slug, name, version, isDefault}], total}",
       .list = "items",
       .handler = list_plugins},
      {.endpoint = "POST /api/plugins",
       .summary = "Add a plugin of wordpress.org to the catalog.",
       .level = Level::full,
       .tool = Tool::change,
       .body = R"j({
         "kind": {"type": "string", "enum": ["wporg"]},
         "slug": {"type": "string", "pattern": "^[a-z0-9][a-z0-9-]{0,99}$"},
         "force": {"type": "boolean", "description": "Do not check that it exists."},)j" +
               editable,
       .required = {"kind", "slug"},
       .returns = "{plugin}",
       .status = 201,
       .whole_panel = true,
       .handler = offer_plugin},
      {.endpoint = "POST /api/plugins/upload",
       .summary = "Add a plugin's zip of up to 100 MB to the catalog, in place of any with its slug.",
       .level = Level::full,
       .tool = Tool::none,
       .upload = Upload::multipart,
       .returns = "{plugin}",
       .status = 201,
       .whole_panel = true,
       .asks = true,
       .handler = offer_zip},
      {.endpoint = "PUT /api/plugins/:id",
       .summary = "Rename a plugin of the catalog, or make it a default.",
       .level = Level::full,
       .tool = Tool::change,
       .body = "{" + editable,
       .returns = "{plugin}",
       .whole_panel = true,
       .handler = edit_plugin},
      {.endpoint = "DELETE /api/plugins/:id",
       .summary = "Take a plugin out of the catalog. Sites keep their copies.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .returns = "Nothing",
       .status = 204,
       .whole_panel = true,
       .handler = withdraw_plugin},
  };
}

}  // namespace platen::panel
