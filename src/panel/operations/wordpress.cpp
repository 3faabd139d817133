// WordPress itself: what it has installed, who gets in, and its maintenance page.
#include <fmt/format.h>

#include "hosting/components.h"
#include "hosting/inventory.h"
#include "hosting/inventory_view.h"
#include "hosting/outside.h"
#include "hosting/site_code.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

constexpr int link_seconds = 120;

Cancelled in_time(const Call& call) {
  return hosting::after(hosting::request_time, call.request().cancelled);
}

Reply show_status(Call& call) {
  return {.body = hosting::wordpress_status(call.platform(), call.site())};
}

Reply scan(Call& call) {
  if (call.site().is_hosted()) require_state(call.platform(), call.site(), Needs::running);
  const Cancelled overdue = in_time(call);
  hosting::scan(call.platform(), call.site(), overdue);
  hosting::consult_feed(call.platform(), {call.site()}, overdue);
  return show_status(call);
}

Reply list_plugins(Call& call) {
  const Object inventory = hosting::read_inventory(call.platform(), call.site(), in_time(call));
  Array items;
  for (const Json& plugin : items_of(at(inventory, "plugins"))) {
    items.emplace_back(Object{{"name", at(plugin, "slug")},
                              {"status", at(plugin, "status")},
                              {"version", at(plugin, "version")},
                              {"update_version", at(plugin, "updateVersion")}});
  }
  return {.body = Object{{"items", items}}};
}

Reply show_version(Call& call) {
  return {.body = Object{{"version", at(hosting::read_inventory(call.platform(), call.site(), in_time(call)),
                                        "core", "version")}}};
}

Reply install(const Call& call, const std::string& kind) {
  Object source = members_of(call.input("source"));
  const std::string from = text_of(at(source, "kind"));
  const char* field = from == "wporg" ? "slug" : from == "catalog" ? "id" : "path";
  if (is_blank(at(source, field))) {
    throw Error(400, fmt::format("source.{} is required for the kind {}.", field, from));
  }
  source = pick(source, {"kind", field});
  if (from == "catalog") {
    source = hosting::source_for(call.platform().catalog.get(at(source, "id").as_int64()));
  }
  if (at(source, "kind") == "wporg") hosting::require_online(call.platform());
  const std::string name = text_of(at(source, "slug"));
  return call.start_job(
      fmt::format("wp.{}Task", kind),
      fmt::format("Install the {} {}", kind, name.empty() ? text_of(at(source, "path")) : name),
      {{"action", "install"}, {"name", name}, {"source", source}, {"activate", call.flag("activate")}});
}

/// `verb` is as the job's summary begins.
Reply act(const Call& call, const std::string& verb, const std::string& kind) {
  return call.start_job(fmt::format("wp.{}Task", kind),
                        fmt::format("{} the {} {}", verb, kind, call.text("name")),
                        {{"action", lower(verb)}, {"name", call.input("name")}});
}

Reply reset_password(Call& call) {
  const std::string password = random_password();
  const Json done =
      hosting::run_task(call.platform(), call.site(),
                        {"reset-password", {{"user", call.input("user")}, {"password", password}}},
                        hosting::after(hosting::request_time));
  return {.body = Object{{"user", at(done, "user")}, {"newPassword", password}}};
}

Reply make_sign_in_link(Call& call) {
  const std::string token = random_token();
  const Json done =
      hosting::run_task(call.platform(), call.site(),
                        {"sign-in-link", {{"token", token}, {"seconds", link_seconds}}}, in_time(call));
  return {.body =
              Object{{"url", fmt::format("{}/wp-login.php?platen_login={}", call.site().address.url, token)},
                     {"user", at(done, "user")},
                     {"expiresInSeconds", link_seconds}}};
}

/// Sets it if the call says how.
Reply maintenance(Call& call) {
  const Json state = call.platform()
                         .on(call.site())
                         .call("site.state", call.site().on_host({{"maintenance", call.input("enabled")}}));
  return {.body = Object{{"enabled", at(state, "maintenance")}}};
}

const std::string plugin_inputs = R"j({
  "source": {"type": "object", "required": ["kind"], "additionalProperties": false, "properties": {
    "kind": {"type": "string", "enum": ["wporg", "catalog"]},
    "slug": {"type": "string", "pattern": "^[a-z0-9][a-z0-9-]{0,99}$", "description": "For wporg."},
    "id": {"type": "integer", "description": "For catalog."}}},
  "activate": {"type": "boolean", "default": true}
})j";

const std::string theme_inputs = R"j({
  "source": {"type": "object", "required": ["kind"], "additionalProperties": false, "properties": {
    "kind": {"type": "string", "enum": ["wporg", "file"]},
    "slug": {"type": "string", "pattern": "^[a-z0-9][a-z0-9-]{0,99}$", "description": "For wporg."},
    "path": {"type": "string", "description": "For file: a zip among the site's files."}}},
  "activate": {"type": "boolean", "default": false}
})j";

}  // namespace

Declarations wordpress_operations() {
  return {
      {.endpoint = "GET /api/sites/:slug/wp/status",
       .summary = "Show core, plugins and themes with their updates, as last scanned.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{scannedAt, core, plugins, themes, counts, …}",
       .list = "plugins",
       .handler = show_status},
      {.endpoint = "POST /api/sites/:slug/wp/scan",
       .summary = "Scan core, plugins and themes now, and look for updates.",
       .level = Level::manage,
       .tool = Tool::change,
       .returns = "As wp/status",
       .per_minute = 10,
       .handler = scan},
      {.endpoint = "GET /api/sites/:slug/wp/version",
       .summary = "Show the version of WordPress core.",
       .level = Level::read,
       .tool = Tool::get,
       .needs = Needs::running,
       .returns = "{version}",
       .handler = show_version},
      {.endpoint = "GET /api/sites/:slug/wp/plugins",
       .summary = "List a site's plugins as they are now.",
       .level = Level::read,
       .tool = Tool::get,
       .needs = Needs::running,
       .returns = "{items: [{name, status, version, update_version}], total}",
       .list = "items",
       .handler = list_plugins},
      {.endpoint = "POST /api/sites/:slug/wp/plugins",
       .summary = "Install a plugin from wordpress.org or the catalog.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .body = plugin_inputs,
       .required = {"source"},
       .asks = true,
       .handler = [](Call& call) { return install(call, "plugin"); }},
      {.endpoint = "POST /api/sites/:slug/wp/plugins/:name/activate",
       .summary = "Activate a plugin. One that breaks the home page is switched off again.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .parameters = folder_name,
       .handler = [](Call& call) { return act(call, "Activate", "plugin"); }},
      {.endpoint = "POST /api/sites/:slug/wp/plugins/:name/deactivate",
       .summary = "Deactivate a plugin, even one that has broken the site.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .parameters = folder_name,
       .handler = [](Call& call) { return act(call, "Deactivate", "plugin"); }},
      {.endpoint = "DELETE /api/sites/:slug/wp/plugins/:name",
       .summary = "Delete a plugin's files, and keep its data. The job's result has a changeId.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .parameters = folder_name,
       .handler = [](Call& call) { return act(call, "Delete", "plugin"); }},
      {.endpoint = "POST /api/sites/:slug/wp/themes",
       .summary = "Install a theme from wordpress.org or a zip.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .body = theme_inputs,
       .required = {"source"},
       .asks = true,
       .handler = [](Call& call) { return install(call, "theme"); }},
      {.endpoint = "POST /api/sites/:slug/wp/themes/:name/activate",
       .summary = "Switch to a theme, and back if it breaks the home page.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .parameters = folder_name,
       .handler = [](Call& call) { return act(call, "Activate", "theme"); }},
      {.endpoint = "DELETE /api/sites/:slug/wp/themes/:name",
       .summary = "Delete a theme that is not in use. The job's result has a changeId.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .parameters = folder_name,
       .handler = [](Call& call) { return act(call, "Delete", "theme"); }},
      {.endpoint = "POST /api/sites/:slug/wp/users/reset-password",
       .summary = "Give a user a new password, and sign them out everywhere.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::idle,
       .body =
           R"({"user": {"type": "string", "minLength": 1, "maxLength": 100, "description": "Login, e-mail or id."}})",
       .required = {"user"},
       .returns = "{user, newPassword}",
       .handler = reset_password},
      {.endpoint = "POST /api/sites/:slug/wp/admin-login",
       .summary = "Make a link that signs the administrator in to wp-admin, once, within 120 s.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .returns = "{url, user, expiresInSeconds}",
       .asks = true,
       .handler = make_sign_in_link},
      {.endpoint = "GET /api/sites/:slug/wp/maintenance",
       .summary = "Tell whether visitors get the maintenance page.",
       .level = Level::read,
       .tool = Tool::get,
       .needs = Needs::hosted,
       .returns = "{enabled}",
       .handler = maintenance},
      {.endpoint = "PUT /api/sites/:slug/wp/maintenance",
       .summary = "Switch the maintenance page on or off. Editors still see the site.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::hosted,
       .body = R"({"enabled": {"type": "boolean"}})",
       .required = {"enabled"},
       .returns = "{enabled}",
       .handler = maintenance},
  };
}

}  // namespace platen::panel
