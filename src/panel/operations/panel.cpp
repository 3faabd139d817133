// The panel itself: its health, its choices and its settings.
#include <fmt/format.h>

#include <cstdlib>

#include "base/pattern.h"
#include "base/version.h"
#include "hosting/new_site.h"
#include "hosting/runtime.h"
#include "hosting/servers/enrolment.h"
#include "hosting/traffic/counting.h"
#include "jobs/cron.h"
#include "panel/openapi.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Preferences;

/// The one that new sites go to, if it answers.
std::int64_t server_for_php(const hosting::Platform& platform) {
  const auto server = platform.servers.find(platform.preferences.number("defaultServerId"));
  return server && server->status == "ok" ? server->id : hosting::first_server;
}

Reply show_meta(Call& call) {
  const hosting::Platform& platform = call.platform();
  const Strings common = split(
      "en_US en_GB ar de_DE es_ES fr_FR hi_IN id_ID it_IT ja ko_KR nl_NL pl_PL pt_BR pt_PT ru_RU sv_SE tr_TR "
      "uk vi zh_CN zh_TW",
      " ");
  const auto sites = platform.records.hosted();
  const Array servers = array_from(platform.servers.list(), [&](const hosting::Server& server) {
    const auto count = std::ranges::count_if(
        sites, [&](const auto& site) { return site.server_id == server.id && call.reaches(site.id); });
    return Object{
        {"id", server.id}, {"name", server.name}, {"devDomain", server.dev_domain}, {"sitesCount", count}};
  });
  return {.body = Object{
              {"version", version()},
              {"phpVersions", array_of(hosting::php_versions(platform, server_for_php(platform)))},
              {"locales", array_of(united(common, {text_of(platform.preferences.get("defaultLocale"))}))},
              {"servers", servers},
              {"defaultServerId", platform.preferences.get("defaultServerId")},
              {"timezone", jobs::time_zone()}}};
}

/// The rest of a webhook's address is its password.
Json shown_webhook(const hosting::Platform& platform) {
  const auto url = http::Url::parse(text_of(platform.preferences.get("alertWebhook")));
  return or_null(url ? url->origin() + "/•••" : "");
}

Object current_settings(const hosting::Platform& platform) {
  Object settings;
  for (const auto& name : keys_of(Preferences::schemas())) settings[name] = platform.preferences.get(name);
  settings["defaultPhpVersion"] = or_null(hosting::default_php_version(platform, server_for_php(platform)));
  settings["alertWebhook"] = shown_webhook(platform);
  if (auto* smtp = settings["smtp"].if_object()) {
    (*smtp)["passwordSet"] = !is_blank(at(*smtp, "password"));
    smtp->erase("password");
  }
  return settings;
}

void check_backup_cron(const std::string& text) {
  try {
    if (!jobs::Cron(text).next_after(now())) throw Error(400, "That day never comes.");
  } catch (const Error& error) {
    throw Error(400, fmt::format("backupCron is not valid. {}", error.what()), error.hint());
  }
}

Object completed_smtp(Object smtp, const Json& stored) {
  smtp.erase("passwordSet");
  smtp.emplace("tls", at(smtp, "port") == 465 ? "tls" : "starttls");
  smtp.emplace("port", at(smtp, "tls") == "tls" ? 465 : 587);
  // A stored password must not go to a host, or over a plain connection, that its owner did not choose.
  const bool is_same_account = pick(smtp, {"host", "user"}) == pick(members_of(stored), {"host", "user"}) &&
                               (at(smtp, "tls") != "none" || at(stored, "tls") == "none");
  if (is_same_account && !at(stored, "password").is_null()) smtp.emplace("password", at(stored, "password"));
  if (!is_blank(at(smtp, "user")) && !smtp.contains("password")) {
    throw Error(400, "smtp.password is required for a new host or user.");
  }
  return smtp;
}

Reply change_settings(Call& call) {
  const hosting::Platform& platform = call.platform();
  Object changes = call.body();
  if (changes.contains("backupCron")) check_backup_cron(call.text("backupCron"));
  if (const auto id = call.number("defaultServerId");
      id && id != platform.preferences.number("defaultServerId")) {
    hosting::server_for_sites(platform, *id, "defaultServerId");
  }
  if (changes.contains("defaultPhpVersion")) {
    hosting::require_php_version(platform, server_for_php(platform), call.text("defaultPhpVersion"),
                                 "defaultPhpVersion");
  }
  if (call.input("smtp").is_object()) {
    changes["smtp"] = completed_smtp(members_of(call.input("smtp")), platform.preferences.get("smtp"));
  }

  if (call.input("alertWebhook").is_string() && call.input("alertWebhook") == shown_webhook(platform)) {
    changes.erase("alertWebhook");
  } else if (const auto url = http::Url::parse(call.text("alertWebhook"));
             !call.text("alertWebhook").empty() && (!url || url->has_login)) {
    throw Error(400, "alertWebhook must be an http or https address, with no user name in it.");
  }
  const bool concerns_sites = std::ranges::any_of(
      pick(changes, {"siteCpuLimit", "siteMemoryLimitMb", "sitePidsLimit", "smtp", "mailHourlyLimit"}),
      [&](const auto& change) { return change.value() != platform.preferences.get(change.key()); });
  platform.preferences.set(changes);
  if (call.input("trafficStoreIps") == false) hosting::prune_traffic(platform);
  return {.body = Object{{"settings", current_settings(platform)},
                         {"jobs", concerns_sites ? reconcile_sites(call) : Array()}}};
}

/// A setting that is left out keeps its value, so what it starts as is no default of the request.
std::string settings_inputs() {
  Object schemas = Preferences::schemas();
  for (auto& entry : schemas) {
    Object& schema = entry.value().as_object();
    if (!schema.contains("default")) continue;
    schema["description"] =
        trim(fmt::format("{} At first {}.", text_of(at(schema, "description")), dump(at(schema, "default"))));
    schema.erase("default");
  }
  return dump(schemas);
}

}  // namespace

Declarations panel_operations() {
  return {
      {.endpoint = "GET /api/health",
       .summary = "Tell that the server is ready.",
       .level = Level::read,
       .tool = Tool::none,
       .returns = "{ok: true}",
       .is_public = true,
       .handler = [](Call&) { return Reply{.body = Object{{"ok", true}}}; }},
      {.endpoint = "GET /api/meta",
       .summary = "Show the choices for a new site: PHP versions, common locales and servers.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{version, phpVersions, locales, servers, defaultServerId, timezone}",
       .handler = show_meta},
      {.endpoint = "GET /api/settings",
       .summary = "Show the panel's settings.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{settings}",
       .whole_panel = true,
       .handler =
           [](Call& call) { return Reply{.body = Object{{"settings", current_settings(call.platform())}}}; }},
      {.endpoint = "PUT /api/settings",
       .summary = "Change the settings that are given. New limits or mail settings reconcile every site.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .body = settings_inputs(),
       .returns = "{settings, jobs}",
       .whole_panel = true,
       .handler = change_settings},
      {.endpoint = "GET /api/openapi.json",
       .summary = "Describe this API.",
       .level = Level::read,
       .tool = Tool::none,
       .returns = "An OpenAPI 3.1 document",
       .masked = false,
       .handler = [](Call&) { return Reply{.body = openapi_document()}; }},
  };
}

}  // namespace platen::panel
