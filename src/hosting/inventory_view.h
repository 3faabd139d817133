// Stored inventories as the API shows them: with what can be done to each part, and what is known against it.
#pragma once

#include "hosting/advisories.h"

namespace platen::hosting {

/// Core, a plugin or a theme of one site.
struct Component {
  std::string kind;
  Object stored;  ///< For core, the slug is its version.

  std::string slug() const { return text_of(at(stored, "slug")); }
  std::string version() const { return text_of(at(stored, "version")); }
  std::string subject() const { return kind + "/" + slug(); }
  bool has_update() const { return at(stored, "updateState") == "available"; }
  /// Why update, activate, deactivate or delete cannot be done to it, or "".
  std::string obstacle_to(std::string_view action, const Site& site) const;
};

/// Plugins, themes and then core, if that is known.
std::vector<Component> components_in(const Object& inventory);
/// For core, any slug finds it.
std::optional<Component> find_component(const Object& inventory, const std::string& kind,
                                        const std::string& slug);

Object describe_component(const Site& site, const Component& component, Advisories& advisories);
/// What the list of sites shows: {updates, coreUpdate, vulnerable, worstSeverity, unchecked}.
Object summary_of(const Site& site, const Object& inventory, Advisories& advisories);
Object wordpress_status(const Platform& platform, const Site& site);

}  // namespace platen::hosting
