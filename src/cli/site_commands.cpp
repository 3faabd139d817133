#include <fmt/format.h>

#include "cli/approval.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "sites/connecting.h"

namespace platen::cli {
namespace {

Object describe(const sites::Site& site) {
  return {{"slug", site.slug}, {"title", site.title}, {"url", site.address.url}, {"user", site.login}};
}

}  // namespace

int connect_site(App& app, const Arguments& arguments) {
  const auto ask_credential = [&](const wordpress::Discovery& found) -> wordpress::Credential {
    say(fmt::format("Found WordPress at {}.", found.address.url));
    if (arguments.user.empty()) return ask_for_approval(found, app.settings);
    return {arguments.user, ask(fmt::format("Application Password of {}: ", arguments.user), true)};
  };
  const auto [site, account] = sites::connect(app.sites, app.http,
                                              {.address = arguments.name,
                                               .slug = arguments.site,
                                               .user_agent = arguments.user_agent,
                                               .allow_http = arguments.allow_http},
                                              ask_credential);
  if (arguments.json) {
    print_json(describe(site));
  } else {
    print(fmt::format("Connected {} (\"{}\") as {}, {}.", site.slug, site.title, account.login,
                      join(account.roles, ", ")));
    say("Next, set up an assistant: platen client-config " + join(client_names(), "|"));
  }
  return 0;
}

int list_sites(App& app, const Arguments& arguments) {
  Array described;
  std::vector<Strings> rows{{"SLUG", "ADDRESS", "USER", "TITLE"}};
  for (const auto& site : app.sites.list()) {
    described.emplace_back(describe(site));
    rows.push_back({site.slug, site.address.url, site.login, site.title});
  }
  if (arguments.json) {
    print_json(described);
  } else if (described.empty()) {
    say("No site is connected. Connect one with `platen site connect URL`.");
  } else {
    print_table(rows);
  }
  return 0;
}

int disconnect_site(App& app, const Arguments& arguments) {
  const sites::Site site = app.sites.get(arguments.name);
  app.sites.disconnect(site);
  if (arguments.json) {
    print_json(describe(site));
  } else {
    print(fmt::format("Disconnected {}. Its changes can be undone again once it is reconnected.", site.slug));
  }
  say(fmt::format("WordPress accepts the Application Password until you revoke it at {}/wp-admin/profile.php",
                  site.address.url));
  return 0;
}

}  // namespace platen::cli
