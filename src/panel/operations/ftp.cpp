// SFTP and FTPS logins.

#include "hosting/ftp.h"

#include <fmt/format.h>

#include "hosting/servers/applying.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::FtpUser;

constexpr std::size_t most_logins = 50;

Object describe(const FtpUser& user) {
  return {{"id", user.id},
          {"username", user.username},
          {"folder", user.folder},
          {"expiresAt", or_null(user.expires_at)},
          {"expired", user.is_expired()},
          {"createdAt", user.created_at},
          {"createdBy", user.created_by}};
}

/// {serverId, serverName, enabled, endpoint, status, detail}
Object describe_service(const Call& call, const hosting::Server& server) {
  const Settings& settings = call.platform().settings;
  Json found;
  try {
    found = call.platform().on(server.id).call("ftp.describe");
  } catch (const Error& error) {
    if (!hosting::is_unreachable(error)) throw;
    found = Object{{"failure", error.what()}};
  }
  const bool is_wanted = hosting::has_ftp_users(call.platform(), server.id);
  const char* status = !is_blank(at(found, "failure"))    ? "unreachable"
                       : !is_blank(at(found, "obstacle")) ? "unavailable"
                       : is_true(at(found, "running"))    ? "running"
                       : is_wanted                        ? "stopped"
                                                          : "idle";
  const Object endpoint{{"host", server.is_public() ? "ftp." + server.dev_domain : "127.0.0.1"},
                        {"sftpPort", settings.sftp_port},
                        {"ftpsPort", settings.ftps_port},
                        {"hostKeys", items_of(at(found, "hostKeys"))}};
  return {{"serverId", server.id},
          {"serverName", server.name},
          {"enabled", is_blank(at(found, "obstacle"))},
          {"endpoint", endpoint},
          {"status", status},
          {"detail", or_null(text_of(at(found, "failure")) + text_of(at(found, "obstacle")))}};
}

Reply show_site(Call& call) {
  const hosting::Platform& platform = call.platform();
  Object answer = describe_service(call, platform.servers.get(call.site().server_id));
  assign(answer, {{"applied", !hosting::is_pending(platform, call.site().server_id, "ftp")},
                  {"paused", hosting::is_ftp_paused(platform, call.site())},
                  {"users", array_from(hosting::ftp_users_of(platform, call.site().id), describe)}});
  return {.body = answer};
}

Reply show_server(Call& call) {
  const hosting::Server server = call.platform().servers.get(call.number("id").value());
  Object answer = describe_service(call, server);
  assign(answer, call.platform()
                     .database
                     .run(R"(SELECT count(DISTINCT site_id) AS sites, count(*) AS logins,
                                                 count(*) FILTER (WHERE expires_at IS NULL OR expires_at > $2) AS "activeLogins"
                                                 FROM ftp_users JOIN hosted_sites USING (site_id) WHERE server_id = $1)",
                          {server.id, now()})
                     .at(0));
  return {.body = answer};
}

FtpUser user_in(const Call& call) {
  for (const FtpUser& user : hosting::ftp_users_of(call.platform(), call.site().id)) {
    if (user.id == call.number("id")) return user;
  }
  throw Error(404, fmt::format("{} has no login {}.", call.site().slug, call.text("id")),
              fmt::format("GET /api/sites/{}/ftp lists them.", call.site().slug));
}

void take_limits(const Call& call, FtpUser& user) {
  if (call.body().contains("expiresAt")) {
    user.expires_at = call.number("expiresAt");
    if (user.is_expired())
      throw Error(400, "expiresAt is in the past.", "Give Unix milliseconds, or null for no end.");
  }
  if (call.body().contains("folder")) {
    user.folder =
        text_of(call.platform()
                    .on(call.site())
                    .call("ftp.check_folder", call.site().on_host({{"folder", call.text("folder")}})));
  }
}

/// Gives the password if it has made one.
Json take_password(const Call& call, FtpUser& user) {
  const std::string password = call.text("password").empty() ? random_password() : call.text("password");
  user.password_hash = hosting::hash_ftp_password(password);
  return or_null(call.text("password").empty() ? password : "");
}

void apply(const Call& call) {
  try {
    hosting::apply_ftp(call.platform(), call.site().server_id);
  } catch (const Error& error) {
    throw Error(error.status(),
                fmt::format("The change is stored, but the server does not have it yet. {}", error.what()),
                "It is tried again until it does. " + error.hint())
        .with(error.details());
  }
}

Reply create(Call& call) {
  const hosting::Platform& platform = call.platform();
  if (const Json obstacle = at(platform.on(call.site()).call("ftp.describe"), "obstacle");
      !obstacle.is_null())
    throw Error(409, text_of(obstacle));
  if (hosting::ftp_users_of(platform, call.site().id).size() >= most_logins) {
    throw Error(409, fmt::format("A site has at most {} logins.", most_logins), "Remove one first.");
  }
  FtpUser user{
      .username = lower(call.text("username")), .created_at = now(), .created_by = call.caller().name};
  if (contains({"root", "ftp", "anonymous"}, user.username))
    throw Error(400, fmt::format("The name {} is reserved.", user.username));
  take_limits(call, user);
  const Json password = take_password(call, user);
  hosting::save_ftp_user(platform, call.site(), user);
  try {
    hosting::apply_ftp(platform, call.site().server_id);
  } catch (const Error&) {
    hosting::remove_ftp_user(platform, call.site(), user);
    throw;
  }
  return {.body = Object{{"user", describe(user)}, {"password", password}}};
}

Reply edit(Call& call) {
  FtpUser user = user_in(call);
  take_limits(call, user);
  hosting::save_ftp_user(call.platform(), call.site(), user);
  apply(call);
  return {.body = Object{{"user", describe(user)}}};
}

Reply replace_password(Call& call) {
  FtpUser user = user_in(call);
  const Json password = take_password(call, user);
  hosting::save_ftp_user(call.platform(), call.site(), user);
  apply(call);
  return {.body = Object{{"user", describe(user)}, {"password", password}}};
}

Reply remove(Call& call) {
  hosting::remove_ftp_user(call.platform(), call.site(), user_in(call));
  apply(call);
  return {};
}

const std::string limits = R"j(
  "folder": {"type": ["string", "null"], "pattern": "^[^\\pC:%]{0,500}$", "description": "All that it reaches. Empty for the whole site."},
  "expiresAt": {"type": ["integer", "null"]})j";
const std::string password_input =
    R"j("password": {"type": "string", "pattern": "^\\PC{12,128}$", "description": "Left out, one is made and shown once."})j";

}  // namespace

Declarations ftp_operations() {
  return {
      {.endpoint = "GET /api/sites/:slug/ftp",
       .summary = "Show a site's SFTP and FTPS logins, and where they connect.",
       .level = Level::read,
       .tool = Tool::get,
       .needs = Needs::hosted,
       .returns = "{enabled, serverId, serverName, endpoint, status, applied, paused, users}",
       .list = "users",
       .handler = show_site},
      {.endpoint = "POST /api/sites/:slug/ftp/users",
       .summary = "Make an SFTP and FTPS login that is held to a site, or to one of its folders.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::hosted,
       .body = R"j({"username": {"type": "string", "pattern": "^[a-z][a-z0-9._-]{2,31}$"},)j" +
               password_input + "," + limits + "}",
       .required = {"username"},
       .returns = "{user, password}",
       .status = 201,
       .asks = true,
       .per_minute = 30,
       .handler = create},
      {.endpoint = "PATCH /api/sites/:slug/ftp/users/:id",
       .summary = "Change a login's folder or end. The site's sessions are ended.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::hosted,
       .body = "{" + limits + "}",
       .returns = "{user}",
       .asks = true,
       .handler = edit},
      {.endpoint = "POST /api/sites/:slug/ftp/users/:id/password",
       .summary = "Replace a login's password. The site's sessions are ended.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::hosted,
       .body = "{" + password_input + "}",
       .returns = "{user, password}",
       .handler = replace_password},
      {.endpoint = "DELETE /api/sites/:slug/ftp/users/:id",
       .summary = "Remove a login. The site's sessions are ended.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::hosted,
       .returns = "Nothing",
       .status = 204,
       .handler = remove},
      {.endpoint = "GET /api/servers/:id/ftp",
       .summary = "Show the state of a server's SFTP and FTPS service.",
       .level = Level::read,
       .tool = Tool::get,
       .returns = "{serverId, enabled, endpoint, status, sites, logins, activeLogins}",
       .whole_panel = true,
       .handler = show_server},
  };
}

}  // namespace platen::panel
