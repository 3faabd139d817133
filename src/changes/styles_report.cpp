#include "changes/styles_report.h"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "base/pattern.h"

namespace platen::changes {
namespace {

struct PresetKind {
  const char* name;
  const char* group;
  const char* list;
  const char* value_key;
};

constexpr std::array preset_kinds{PresetKind{"color", "color", "palette", "color"},
                                  PresetKind{"font-family", "typography", "fontFamilies", "fontFamily"},
                                  PresetKind{"font-size", "typography", "fontSizes", "size"}};

/// The kind and slug, if the text refers to a preset in either spelling.
std::optional<Strings> preset_reference(const std::string& text) {
  static const Pattern short_form(R"(var:preset\|([^|]+)\|(.+))");
  static const Pattern css_form(R"(var\(--wp--preset--(.+?)--([^(),]+)\))");
  const auto parts = short_form.groups(text);
  return parts ? parts : css_form.groups(text);
}

bool same_leaf(const Json& sent, const Json& stored) {
  if (sent.is_null() || !stored.is_primitive() || stored.is_null()) return sent == stored;
  const auto reference = preset_reference(text_of(sent));
  return text_of(sent) == text_of(stored) || (reference && reference == preset_reference(text_of(stored)));
}

class Reporter {
 public:
  Reporter(const Object& sent, const Object& stored, const Json& theme)
      : sent_(sent), stored_(stored), theme_(theme) {}

  StylesReport report() && {
    for (const auto& [key, value] : sent_) walk(key, value, at(stored_, key), nullptr);
    return std::move(report_);
  }

 private:
  /// `kept` is what is stored at the path, and `beside` the stored object around it.
  void walk(const std::string& path, const Json& sent, const Json& kept, const Json& beside) {
    if (sent.is_primitive()) {
      const std::string reason = judge(path, sent, kept, beside);
      if (reason.empty()) report_.applied.emplace_back(path);
      if (!reason.empty()) report_.not_applied.emplace_back(Object{{"path", path}, {"reason", reason}});
    }
    for (const auto& [key, value] : members_of(sent)) {
      walk(path + "." + std::string(key), value, at(kept, key), kept);
    }

    static const Pattern plain_slug("[a-z0-9_-]+");
    const Array list = sent.is_array() ? presets_in(kept) : Array();
    std::size_t index = 0;
    for (const Json& item : items_of(sent)) {
      const std::string slug = text_of(at(item, "slug"));
      const auto match = slug.empty() ? list.begin() + std::min(index, list.size())
                                      : std::ranges::find_if(list, [&](const Json& preset) {
                                          return text_of(at(preset, "slug")) == slug;
                                        });
      const std::string step = plain_slug.matches(slug) ? "slug=" + slug : std::to_string(index);
      walk(fmt::format("{}[{}]", path, step), item, match == list.end() ? Json() : *match, nullptr);
      ++index;
    }
  }

  /// Why a leaf was not applied, or "".
  std::string judge(const std::string& path, const Json& sent, const Json& kept, const Json& beside) const {
    static const Pattern misplaced(
        R"((?-i)settings(\.blocks\.[^.]+)?\.(typography\.(font(Family|Size|Style|Weight)|lineHeight|)"
        R"(letterSpacing|text(Decoration|Transform))|color\.(background|text|gradient)))");
    if (!sent.is_bool() && misplaced.matches(path)) {
      return fmt::format("This is a style, not a setting: put it at styles{}.", path.substr(path.find('.')));
    }
    if (path.starts_with("styles.") && !theme_.is_null()) {
      if (auto reason = bad_preset(text_of(sent)); !reason.empty()) return reason;
    }
    if (same_leaf(sent, kept)) return "";
    // WordPress stores this switch as the settings that it stands for.
    if (path.ends_with(".appearanceTools") && is_true(sent) && is_true(at(beside, "border", "radius"))) {
      return "";
    }
    if (kept.is_null()) {
      return "WordPress dropped it: it is not a theme.json key here, or the value is not allowed.";
    }
    return fmt::format("WordPress stored {}.", shorten(dump(kept), 200));
  }

  std::string bad_preset(const std::string& text) const {
    const auto reference = preset_reference(text);
    if (!reference) return "";
    const std::string& slug = (*reference)[1];
    if ((*reference)[0] == "font") {
      return fmt::format("There is no preset kind \"font\": use var:preset|font-family|{}.", slug);
    }
    for (const PresetKind& kind : preset_kinds) {
      if ((*reference)[0] != kind.name || is_known(kind, slug)) continue;
      const Object preset{{"slug", slug}, {"name", slug}, {kind.value_key, "<value>"}};
      const Object settings{
          {"settings", Object{{kind.group, Object{{kind.list, Object{{"custom", Array(1, preset)}}}}}}}};
      return fmt::format("No {} preset has the slug \"{}\". Register it with {}", kind.name, slug,
                         dump(settings));
    }
    return "";
  }

  bool is_known(const PresetKind& kind, const std::string& slug) const {
    const auto lists_it = [&](const Json& settings) {
      return std::ranges::any_of(presets_in(at(settings, kind.group, kind.list)),
                                 [&](const Json& preset) { return text_of(at(preset, "slug")) == slug; });
    };
    return std::ranges::any_of(std::array{&sent_, &stored_, &members_of(theme_)}, [&](const Object* source) {
      return lists_it(at(*source, "settings")) ||
             std::ranges::any_of(members_of(at(*source, "settings", "blocks")),
                                 [&](const auto& block) { return lists_it(block.value()); });
    });
  }

  const Object& sent_;
  const Object& stored_;
  const Json& theme_;
  StylesReport report_;
};

}  // namespace

StylesReport report_styles(const Object& sent, const Object& stored, const Json& theme) {
  return Reporter(sent, stored, theme).report();
}

Array presets_in(const Json& list) {
  Array presets = items_of(list);
  for (const char* origin : {"custom", "theme", "default"}) {
    const Array& part = items_of(at(list, origin));
    presets.insert(presets.end(), part.begin(), part.end());
  }
  return presets;
}

}  // namespace platen::changes
