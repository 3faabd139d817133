// A site's own runtime: its configuration, its PHP service, and commands in its sandbox.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/pattern.h"
#include "host/access_log.h"
#include "host/actions.h"
#include "host/assets.h"
#include "host/database.h"
#include "host/limits.h"
#include "host/page_cache.h"
#include "host/sandbox.h"
#include "host/system_calls.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

/// Leaves it alone for null. Returns whether it is set.
bool set_flag(const SiteFolder& site, const char* name, const Json& value) {
  if (value == true) write_file(site.etc() / name, "");
  if (value == false) fs::remove(site.etc() / name);
  return fs::exists(site.etc() / name);
}

/// What site.php reads. It is JSON, so no value can be taken for PHP.
Object site_settings(const SiteFolder& site, const Object& arguments) {
  Object constants{{"DB_NAME", at(arguments, "database")},
                   {"DB_USER", database_user_of(site)},
                   {"DB_PASSWORD", at(arguments, "password")},
                   {"DB_HOST", "localhost"},
                   {"DB_CHARSET", "utf8mb4"},
                   {"DB_COLLATE", ""},
                   {"WP_HOME", at(arguments, "url")},
                   {"WP_SITEURL", at(arguments, "url")},
                   {"DISABLE_WP_CRON", true},
                   {"FS_METHOD", "direct"}};
  const bool is_staging = is_true(at(arguments, "staging"));
  if (is_staging) constants["WP_ENVIRONMENT_TYPE"] = "staging";
  if (is_staging || is_true(at(arguments, "offline"))) {
    assign(constants, {{"WP_HTTP_BLOCK_EXTERNAL", true},
                       {"WP_ACCESSIBLE_HOSTS", at(arguments, "openHosts")},
                       {"AUTOMATIC_UPDATER_DISABLED", true}});
  }
  for (const auto& [name, value] : members_of(at(arguments, "constants"))) constants.emplace(name, value);

  Object settings = pick(arguments, {"adminUser", "mailFrom", "nextDomains", "mirror", "forwardToken"});
  settings["constants"] = constants;
  return settings;
}

/// Takes {php, url, database, password, adminUser, mailFrom, nextDomains, mirror, forwardToken, staging,
/// offline, openHosts, constants, limits}, and makes all of the site's folder but its WordPress. Gives
/// whether PHP must be restarted for it.
Json configure(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  static const Pattern version(R"(\d\.\d)");
  const SiteFolder site(machine, arguments);
  const std::string php = text_of(at(arguments, "php"));
  if (!version.matches(php) || !is_installed("php-fpm" + php)) {
    throw Error(409, fmt::format("PHP {} is not installed.", php),
                fmt::format("Install php{0}-fpm, php{0}-cli and php{0}-mysql.", php));
  }
  for (const Path& folder : {site.files(), site.cache(), site.run(), site.tmp()}) {
    make_folder(folder, site.user);
  }

  bool changed = false;
  for (const auto& [name, text] : assets()) {
    if (!name.starts_with("site/")) continue;
    const bool written =
        write_file(site.etc() / name.substr(5), text, name.starts_with("site/bin/") ? 0755 : 0644);
    changed = changed || (written && !name.ends_with(".php"));
  }
  const auto [user, group] = is_root() ? std::pair(site.user, site.user) : std::pair(getuid(), getgid());
  write_file(site.etc() / "passwd", fmt::format("site:x:{}:{}::/tmp:/bin/sh\n", user, group));
  write_file(site.etc() / "group", fmt::format("site:x:{}:\n", group));
  write_file(site.etc() / "bin/php",
             fmt::format("#!/bin/sh\nexec {} \"$@\"\n", find_program("php" + php).string()), 0755);
  write_file(site.etc() / "site.json", dump(site_settings(site, arguments)), 0600, site.user);
  write_file(site.etc() / "client.cnf",
             client_config(database_user_of(site), text_of(at(arguments, "password"))), 0600, site.user);
  write_file(site.etc() / "requests.lock", "");
  set_flag(site, "staging", at(arguments, "staging"));
  empty_page_cache(site);
  write_file(site.folder / "system-calls", site_filter());
  if (write_file(site.folder / "limits",
                 ControlGroups::of(machine).script(site.slug, at(arguments, "limits")), 0755)) {
    changed = true;
  }

  Command fpm = Sandbox::of_site(machine, site)
                    .with({"--setenv", "FPM_SOCKETS", "/run/php/php.sock=8"})
                    .command({{find_program("php-fpm" + php), "--nodaemonize", "--force-stderr",
                               "--fpm-config", "/etc/platen/php-fpm.conf"}});
  fpm.words.insert(fpm.words.begin(),
                   {find_program("php" + php), "-n", site.etc() / "listen.php", site.run()});
  return Service(machine, site.service()).define(fpm, "QUIT") || changed;
}

/// Starts its PHP, and with {wait} returns once that listens.
Json start(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  const Service service(machine, site.service());
  service.start();
  if (is_true(at(arguments, "wait"))) service.start(site.run() / "php.sock", streams.cancelled);
  return nullptr;
}

Json stop(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  Service(machine, SiteFolder(machine, arguments).service()).stop();
  return nullptr;
}

/// Sets those of {online, maintenance} that are given. Gives both, and {php}: running, exited or missing.
Json state(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  const Service service(machine, site.service());
  Object found{{"php", service.is_running() ? "running" : service.exists() ? "exited" : "missing"}};
  for (const char* flag : {"online", "maintenance"}) {
    found[flag] = set_flag(site, flag, at(arguments, flag));
    if (at(arguments, flag).is_bool()) empty_page_cache(site);
  }
  return found;
}

Json size(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  return tree_bytes(SiteFolder(machine, arguments).files());
}

/// Removes its service, folder and logs.
Json remove(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  Service(machine, site.service()).remove();
  ControlGroups::of(machine).remove(site.slug);
  remove_tree(site.folder);
  remove_tree(access_log(machine, site.slug).parent_path());
  return nullptr;
}

/// Runs one of {wp: words}, {shell: line} and {task: true} as the site, and gives the exit code. With
/// {readOnly} it cannot change the site's files, and with {asAdministrator} WordPress has that user signed
/// in. {fetches} lends a staging copy the network, and {environment} is more variables.
Json run(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  Command command{{"php", "/etc/platen/task.php"}};
  if (arguments.contains("wp")) {
    command = {{"php", "/etc/platen/wp-cli.php"}, {"PLATEN_WORDS=" + dump(at(arguments, "wp"))}};
  }
  if (arguments.contains("shell")) {
    command = {{"sh", "-c", R"(eval "unset PLATEN_LINE; $PLATEN_LINE")"},
               {"PLATEN_LINE=" + text_of(at(arguments, "shell"))}};
  }
  if (is_true(at(arguments, "asAdministrator"))) {
    command.environment.emplace_back("PLATEN_AS_ADMINISTRATOR=1");
  }
  Sandbox sandbox = Sandbox::of_site(machine, site);
  for (const auto& [name, value] : members_of(at(arguments, "environment"))) {
    command.environment.push_back(fmt::format("{}={}", std::string_view(name), text_of(value)));
  }
  if (is_true(at(arguments, "fetches"))) sandbox.with_network().with({"--setenv", "PLATEN_FETCHES", "1"});
  if (is_true(at(arguments, "readOnly"))) sandbox.with({"--remount-ro", site_root});
  if (is_true(at(arguments, "readOnly")) || arguments.contains("task")) {
    return run_command(sandbox.command(command), streams);
  }
  // A command can change files and tables without WordPress knowing.
  return emptying_page_cache(site, [&] { return run_command(sandbox.command(command), streams); });
}

}  // namespace

void add_site_actions(Actions& actions) {
  actions["site.configure"] = configure;
  actions["site.start"] = start;
  actions["site.stop"] = stop;
  actions["site.state"] = state;
  actions["site.size"] = size;
  actions["site.remove"] = remove;
  actions["site.run"] = run;
}

}  // namespace platen::host
