// The active theme and its global styles.
#include "base/pattern.h"
#include "changes/styles_report.h"
#include "gateway/abilities/all.h"
#include "gateway/rest_ability.h"
#include "gateway/styles_merge.h"

namespace platen::gateway {
namespace {

constexpr const char* needs_block_theme = "Global styles need a block theme, or one with a theme.json.";

struct ActiveTheme {
  std::string stylesheet;
  std::optional<std::int64_t> styles_id;

  std::string record_route() const { return "/wp/v2/global-styles/" + std::to_string(styles_id.value()); }
  Json own_styles(Call& call) const {
    return call.site().rest().get("/wp/v2/global-styles/themes/" + stylesheet);
  }
  /// {settings, styles}: the theme's, with the user's changes.
  Object in_effect(Call& call) const {
    Object trees = pick(members_of(own_styles(call)), {"settings", "styles"});
    if (!styles_id) return trees;
    const Json changed = call.site().rest().get(record_route());
    for (const char* tree : {"settings", "styles"})
      trees[tree] = merge_styles(at(trees, tree), members_of(at(changed, tree)), nullptr);
    return trees;
  }
};

ActiveTheme active_theme(Call& call) {
  static const Pattern last_number(R"((\d+)/?$)");
  const Json themes = call.site().rest().get("/wp/v2/themes", {{"status", "active"}});
  ActiveTheme active;
  for (const Json& theme : items_of(themes)) {
    active.stylesheet = text_of(at(theme, "stylesheet"));
    for (const char* relation : {"wp:user-global-styles", "https://api.w.org/user-global-styles"}) {
      for (const Json& link : items_of(at(theme, "_links", relation))) {
        active.styles_id =
            parse_integer(last_number.find(http::percent_decode(text_of(at(link, "href")))).value_or(""));
      }
    }
  }
  return active;
}

Answer get_active_id(const Ability& /*ability*/, Call& call) {
  const auto id = active_theme(call).styles_id;
  if (!id) throw Error(404, "No active global styles ID found.", needs_block_theme);
  return {.message = Object{{"id", *id}}};
}

Answer get_active_styles(const Ability& /*ability*/, Call& call) {
  Json styles = at(active_theme(call).in_effect(call), "styles");
  if (is_blank(styles)) throw Error(404, "No active global styles found.", needs_block_theme);
  return {.message = std::move(styles)};
}

/// The theme's list, or WordPress's if it has none, and the user's own. A later one overrides an earlier
/// slug.
Array presets_in(const Json& lists, const Strings& fields) {
  Object by_slug;
  for (const char* origin : {is_blank(at(lists, "theme")) ? "default" : "theme", "custom"}) {
    for (const Json& preset : items_of(at(lists, origin))) {
      Json& known = by_slug[text_of(at(preset, "slug"))];
      known = merge_styles(known, pick(members_of(preset), fields), nullptr);
    }
  }
  return array_from(by_slug, [](const auto& member) { return member.value(); });
}

Answer get_design(const Ability& /*ability*/, Call& call) {
  const ActiveTheme theme = active_theme(call);
  if (!theme.styles_id) throw Error(404, "No active global styles found.", needs_block_theme);
  const Object trees = theme.in_effect(call);
  const Json& settings = at(trees, "settings");
  return {.message = Object{
              {"palette", presets_in(at(settings, "color", "palette"), {"slug", "color", "name"})},
              {"fontFamilies", presets_in(at(settings, "typography", "fontFamilies"), {"slug", "name"})},
              {"fontSizes", presets_in(at(settings, "typography", "fontSizes"), {"slug", "size"})},
              {"styles", pick(members_of(at(trees, "styles")), {"color", "typography"})}}};
}

Answer update_styles(const Ability& ability, Call& call) {
  Object sent;
  Array ignored;
  for (const auto& [key, value] : call.input()) {
    if (key == "settings" || key == "styles") {
      sent[key] = value;
    } else {
      ignored.emplace_back(
          Object{{"path", key}, {"reason", "Ignored: only settings and styles are written."}});
    }
  }
  if (sent.empty()) throw gate::Refusal::invalid_input(ability.name, "give settings, styles or both.");
  const ActiveTheme theme = active_theme(call);
  if (!theme.styles_id) throw Error(500, "Could not find global styles post", needs_block_theme);
  const Json own = theme.own_styles(call);

  const auto merge = [&](const Object& stored, wordpress::Request& request) {
    for (const auto& [tree, change] : sent) {
      request.body[tree] = merge_styles(at(stored, tree), change, at(own, tree));
    }
    return true;
  };
  Answer answer = write_one(
      call, {.request = {.method = "POST", .route = theme.record_route()}, .prepare = merge, .verify = false},
      {"id", "title", "settings", "styles"});
  auto report = changes::report_styles(sent, members_of(answer.message), own);
  report.not_applied.insert(report.not_applied.end(), ignored.begin(), ignored.end());
  answer.beside = {{"applied", report.applied}, {"not_applied", report.not_applied}};
  return answer;
}

}  // namespace

void add_style_abilities(Abilities& abilities) {
  abilities.push_back({
      .name = "blu/get-global-styles",
      .group = "blu-global-styles",
      .label = "Get Global Styles",
      .description = "Read the user's own style changes, without the theme's defaults.",
      .effect = Effect::read,
      .capability = "edit_theme_options",
      .properties = id_property,
      .required = {"id"},
      .rest = "GET /wp/v2/global-styles/{id}",
  });
  abilities.push_back({
      .name = "blu/update-global-styles",
      .group = "blu-global-styles",
      .label = "Update Global Styles",
      .description =
          "Change the site's colors, fonts and spacing. Merges with what is there; null removes a key.",
      .effect = Effect::update,
      .capability = "edit_theme_options",
      .properties = R"({
        "settings": {
          "type": "object",
          "description": "theme.json settings: the presets on offer.",
          "properties": {
            "color": {"type": "object", "properties": {"palette": {
              "type": ["object", "array", "null"],
              "properties": {"theme": {"type": ["array", "null"], "items": {
                "type": "object",
                "properties": {"slug": {"type": "string"}, "color": {"type": "string"},
                               "name": {"type": "string"}},
                "required": ["slug", "color", "name"]
              }}}
            }}},
            "typography": {"type": "object"},
            "spacing": {"type": "object"}
          }
        },
        "styles": {
          "type": "object",
          "description": "theme.json styles in use, such as {\"color\":{\"text\":\"var:preset|color|base\"}}."
        }
      })",
      .handler = update_styles,
      .hints = annotations(false, true, true),
  });
  abilities.push_back({
      .name = "blu/get-active-global-styles",
      .group = "blu-global-styles",
      .label = "Get Active Global Styles",
      .description = "Read every style in effect, each block's too. Long: try platen-get-design.",
      .effect = Effect::read,
      .capability = "edit_theme_options",
      .closed = true,
      .handler = get_active_styles,
  });
  abilities.push_back({
      .name = "blu/get-active-global-styles-id",
      .group = "blu-global-styles",
      .label = "Get Active Global Styles ID",
      .description = "The id that blu-get-global-styles takes.",
      .effect = Effect::read,
      .capability = "edit_theme_options",
      .closed = true,
      .handler = get_active_id,
  });
  abilities.push_back({
      .name = "platen/get-design",
      .group = "platen-design",
      .label = "Get Design",
      .description = "Read the color palette, the fonts and the page's own styles, before a redesign.",
      .effect = Effect::read,
      .capability = "edit_theme_options",
      .closed = true,
      .handler = get_design,
  });
  abilities.push_back({
      .name = "blu/get-active-theme",
      .group = "blu-themes",
      .label = "Get Active Theme",
      .description = "The active theme's name and version.",
      .effect = Effect::read,
      .capability = "edit_theme_options",
      .properties = R"({"status": {"type": "string", "enum": ["active"], "default": "active"}})",
      .rest = "GET /wp/v2/themes",
      .defaults = {{"status", "active"}},
      .row = {"stylesheet", "template", "name", "version", "author", "status", "is_block_theme"},
  });
}

}  // namespace platen::gateway
