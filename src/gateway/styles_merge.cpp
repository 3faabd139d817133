#include "gateway/styles_merge.h"

#include "base/text.h"

namespace platen::gateway {
namespace {

bool is_presets(const Json& value) {
  return value.is_array() &&
         std::ranges::all_of(value.get_array(), [](const Json& item) { return !at(item, "slug").is_null(); });
}

bool is_origin(std::string_view key) {
  return key == "custom" || key == "theme" || key == "default";
}

Array merge_presets(Array presets, const Array& change) {
  for (const Json& preset : change) {
    const auto same = std::ranges::find_if(
        presets, [&](const Json& one) { return text_of(at(one, "slug")) == text_of(at(preset, "slug")); });
    if (same == presets.end()) {
      presets.push_back(preset);
    } else {
      // WordPress would go on using the old limits in place of the new size.
      if (!at(preset, "size").is_null() && at(*same, "fluid").is_object() &&
          at(preset, "size") != at(*same, "size")) {
        same->as_object().erase("fluid");
      }
      *same = merge_styles(*same, preset, nullptr);
    }
  }
  return presets;
}

}  // namespace

Json merge_styles(const Json& stored, const Json& change, const Json& theme) {
  if (!change.is_object()) return change;
  Object merged = is_presets(stored) && !is_blank(stored) ? Object{{"custom", stored}} : members_of(stored);
  for (const auto& [key, value] : change.get_object()) {
    const Json present = at(merged, key);
    if (value.is_null()) {
      merged.erase(key);
    } else if (value == Array() && present.is_structured()) {
      continue;
    } else if (is_presets(value) && is_origin(key)) {
      merged[key] = merge_presets(items_of(present.is_null() && key == "theme" ? at(theme, key) : present),
                                  value.get_array());
    } else if (is_presets(value) && !is_blank(value)) {
      merged[key] = merge_styles(present, Object{{"custom", value}}, at(theme, key));
    } else {
      merged[key] = merge_styles(present, value, at(theme, key));
    }
  }
  return merged;
}

}  // namespace platen::gateway
