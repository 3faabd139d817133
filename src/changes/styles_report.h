#pragma once

#include "base/json.h"

namespace platen::changes {

/// Each leaf of a write to global styles is in one of these, in the order of the input.
struct StylesReport {
  Array applied;      ///< Paths.
  Array not_applied;  ///< {path, reason}.
};

/// Compares `sent` (`settings`, `styles` or both) with the stored record. References to presets are checked
/// only if `theme`, the theme's own settings and styles, is given.
StylesReport report_styles(const Object& sent, const Object& stored, const Json& theme);

/// The presets of a list, which WordPress stores split into `custom`, `theme` and `default`.
Array presets_in(const Json& list);

}  // namespace platen::changes
