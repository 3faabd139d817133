#pragma once

#include "changes/draft.h"

namespace platen::changes {

/// Whether a write destroys something or grants access, or is of a kind whose effect Platen cannot know.
bool needs_approval(const Draft& draft, const Options& options);

}  // namespace platen::changes
