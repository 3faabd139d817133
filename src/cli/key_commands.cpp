#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/terminal.h"

namespace platen::cli {

int create_key(App& app, const Arguments& arguments) {
  access::Key key{.name = trim(arguments.name), .asks_first = arguments.asks_first};
  if (!arguments.access.empty()) key.level = access::parse_level(arguments.access);
  if (!arguments.expires.empty()) key.expires_at = parse_future(arguments.expires);
  if (!arguments.sites.empty()) key.sites.emplace();
  for (const auto& slug : arguments.sites) key.sites->insert(app.sites.get(slug).id);

  const std::string token = app.keys.create(key);
  if (arguments.json) {
    print_json(Object{{"name", key.name}, {"access", name_of(key.level)}, {"token", token}});
  } else {
    print(token);
    say(fmt::format("This key has level {}. Its token is not shown again.", name_of(key.level)));
  }
  return 0;
}

int list_keys(App& app, const Arguments& arguments) {
  const auto sites = app.sites.list();
  Array described;
  std::vector<Strings> rows{{"NAME", "ACCESS", "SITES", "EXPIRES", "STATE"}};
  for (const auto& key : app.keys.list()) {
    Strings slugs;
    for (const auto& site : sites) {
      if (key.sites && key.sites->contains(site.id)) slugs.push_back(site.slug);
    }
    described.emplace_back(Object{{"name", key.name},
                                  {"access", name_of(key.level)},
                                  {"sites", key.sites ? Json(array_of(slugs)) : Json()},
                                  {"ask_first", key.asks_first},
                                  {"created_at", key.created_at},
                                  {"expires_at", key.expires_at ? Json(*key.expires_at) : Json()},
                                  {"state", key.state()}});
    const std::string reach = !key.sites ? "all" : slugs.empty() ? "none" : join(slugs, ",");
    rows.push_back({key.name, name_of(key.level) + (key.asks_first ? ", asks first" : ""), reach,
                    key.expires_at ? format_time(*key.expires_at) : "never", key.state()});
  }
  if (arguments.json) {
    print_json(described);
  } else if (described.empty()) {
    say("There are no keys. Make one with `platen key create NAME`.");
  } else {
    print_table(rows);
  }
  return 0;
}

int revoke_key(App& app, const Arguments& arguments) {
  const std::string name = trim(arguments.name);
  app.keys.revoke(name);
  if (arguments.json) {
    print_json(Object{{"name", name}, {"state", "revoked"}});
  } else {
    print(fmt::format("Revoked {}.", name));
  }
  return 0;
}

}  // namespace platen::cli
