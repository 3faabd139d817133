// A site's settings and its make-up, and the list of sites.
#include <boost/json/value_from.hpp>

#include <future>

#include "content/markup.h"
#include "gateway/abilities/all.h"
#include "gateway/fields.h"
#include "gateway/rest_ability.h"

namespace platen::gateway {
namespace {

Answer get_settings(const Ability& ability, Call& call) {
  // Plugins keep their keys among the settings.
  static const Strings core = split(
      "title description url timezone date_format time_format start_of_week language use_smilies "
      "default_category default_post_format posts_per_page show_on_front page_on_front page_for_posts "
      "default_ping_status default_comment_status site_logo site_icon",
      " ");
  const auto request = request_for(ability, call);
  Answer answer = read_one(call, changes::find_target(call.site(), request.route), take_fields(call.input()));
  if (call.is_read_only()) answer.message = select_fields(answer.message, core);
  return answer;
}

/// A reply that the site may withhold, in which case its body is null.
wordpress::Reply if_shown(const wordpress::Client& rest, const std::string& route, Object query) {
  auto reply = rest.send({.route = route, .query = std::move(query)});
  if (!reply.ok()) reply.body = nullptr;
  return reply;
}

Json plain(const Json& text) {
  const Json& inner = text.is_object() ? at(text, "raw") : text;
  return inner.is_string() ? Json(content::decode_entities(inner.get_string())) : Json();
}

Json describe_plugins(const Json& plugins) {
  if (plugins.is_null()) return nullptr;
  Array rows;
  for (const Json& plugin : items_of(plugins)) {
    rows.emplace_back(Object{{"name", plain(at(plugin, "name"))},
                             {"version", at(plugin, "version")},
                             {"active", at(plugin, "status") != "inactive"}});
  }
  return rows;
}

Json describe_themes(const Json& themes) {
  if (themes.is_null()) return nullptr;
  Json active;
  Object all;
  for (const Json& theme : items_of(themes)) {
    const Object row{{"name", plain(at(theme, "name"))},
                     {"version", at(theme, "version")},
                     {"author", plain(at(theme, "author"))}};
    all[text_of(at(theme, "stylesheet"))] = row;
    if (at(theme, "status") == "active") active = row;
  }
  return Object{{"active", active}, {"all", all}};
}

Json count_users(const wordpress::Client& rest) {
  const auto page = [&](Object query) {
    assign(query, {{"context", "edit"}, {"_fields", "roles"}, {"orderby", "id"}});
    return if_shown(rest, "/wp/v2/users", std::move(query));
  };
  const auto first = page({{"per_page", 100}});
  if (first.body.is_null()) return nullptr;
  std::map<std::string, std::int64_t> roles;
  for (const Json& user : items_of(first.body)) {
    for (const auto& role : texts_of(at(user, "roles"))) ++roles[role];
  }
  if (first.pages > 1) {
    // A shop has too many users to read. REST does not list the roles, so each one seen or usual is counted.
    Strings names = split("administrator editor author contributor subscriber customer shop_manager", " ");
    for (const auto& seen : roles) names = united(names, {seen.first});
    const auto newest = page({{"per_page", 100}, {"order", "desc"}});
    for (const Json& user : items_of(newest.body)) names = united(names, texts_of(at(user, "roles")));
    for (const auto& role : names) {
      if (const auto count = page({{"per_page", 1}, {"roles", role}}).total; count > 0) roles[role] = *count;
    }
  }
  return Object{{"total", first.total.value_or(std::ssize(items_of(first.body)))},
                {"roles", boost::json::value_from(roles)}};
}

Answer get_site_info(const Ability& /*ability*/, Call& call) {
  const wordpress::Client& rest = call.site().rest();
  const auto ask = [&](const char* route, const char* fields) {
    return std::async(std::launch::async,
                      [&rest, route, fields] { return if_shown(rest, route, {{"_fields", fields}}).body; })
        .share();
  };
  const auto index = ask("/", "name,home,description");
  const auto settings = ask("/wp/v2/settings", "email,language");
  const auto plugins = ask("/wp/v2/plugins", "name,version,status");
  const auto themes = ask("/wp/v2/themes", "stylesheet,name,version,author,status");
  const auto core = ask("/wp-abilities/v1/abilities/core/get-site-info/run", "version,language");
  const Json users = count_users(rest);

  Json language = at(core.get(), "language");
  if (const Json& locale = at(settings.get(), "language"); language.is_null() && locale.is_string()) {
    language = locale == "" ? "en-US" : replace_all(text_of(locale), "_", "-");
  }
  return {.message = Object{{"site_name", plain(at(index.get(), "name"))},
                            {"site_url", at(index.get(), "home")},
                            {"site_description", plain(at(index.get(), "description"))},
                            {"site_admin_email", at(settings.get(), "email")},
                            {"wordpress_version", at(core.get(), "version")},
                            {"language", language},
                            {"plugins", describe_plugins(plugins.get())},
                            {"themes", describe_themes(themes.get())},
                            {"users", users}}};
}

Answer list_sites(const Ability& /*ability*/, Call& call) {
  Array rows;
  for (const auto& site : call.reachable()) {
    rows.emplace_back(Object{{"site", site.slug}, {"title", site.title}, {"url", site.address.url}});
  }
  return {.message = std::move(rows)};
}

}  // namespace

void add_site_abilities(Abilities& abilities) {
  abilities.push_back({
      .name = "blu/get-general-settings",
      .group = "blu-settings",
      .label = "Get General Settings",
      .description = "Read the site's title, time zone, front page and other settings.",
      .effect = Effect::read,
      .capability = "manage_options",
      .rest = "GET /wp/v2/settings",
      .handler = get_settings,
  });
  abilities.push_back({
      .name = "blu/update-general-settings",
      .group = "blu-settings",
      .label = "Update General Settings",
      .description =
          "Change the site's title, description (tagline), time zone, front page and other settings.",
      .effect = Effect::update,
      .capability = "manage_options",
      .properties = R"({
        "title": {"type": "string"},
        "description": {"type": "string", "description": "The tagline."},
        "timezone_string": {"type": "string", "description": "Such as Europe/Lisbon."},
        "date_format": {"type": "string"},
        "time_format": {"type": "string"},
        "start_of_week": {"type": "integer", "description": "0 is Sunday."},
        "language": {"type": "string"},
        "use_smilies": {"type": "boolean"},
        "default_category": {"type": "integer"},
        "default_post_format": {"type": "string"},
        "posts_per_page": {"type": "integer"},
        "default_comment_status": {"type": "string", "description": "open or closed."},
        "default_ping_status": {"type": "string", "description": "open or closed."}
      })",
      .rest = "POST /wp/v2/settings",
      .renamed = {{"timezone_string", "timezone"}},
  });
  abilities.push_back({
      .name = "blu/get-site-info",
      .group = "blu-site-info",
      .label = "Get Site Info",
      .description = "The site's name, WordPress version, plugins, themes and user counts.",
      .effect = Effect::read,
      .capability = "manage_options",
      .closed = true,
      .handler = get_site_info,
  });
  abilities.push_back({
      .name = "platen/list-sites",
      .group = "platen-sites",
      .label = "List Sites",
      .description = "The sites that this connection reaches.",
      .effect = Effect::read,
      .closed = true,
      .handler = list_sites,
  });
}

}  // namespace platen::gateway
