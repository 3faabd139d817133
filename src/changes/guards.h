// What stops a write before it is sent. Each guard throws an Error that says how to go on.
#pragma once

#include "changes/kinds.h"

namespace platen::changes {

/// Text too long for one answer is cut only after a multiple of this many characters, which is how
/// refuse_wipe() knows a cut read when it comes back.
inline constexpr std::size_t cut_step = 1000;

/// WordPress lets an `id` parameter overrule the route, which would write to an item that was not read.
void refuse_other_id(const Target& target, const wordpress::Request& request);

void require_version(const Target& target, const Object& state, const std::string& version);

/// Refuses to replace long content with something that looks like a part of it. Both are plain_fields().
void refuse_wipe(const Kind& kind, const Object& before, const Object& sent);

/// Refuses new content for a post that a page builder draws.
void refuse_builder_content(const Json& post, const Object& sent);
/// What a reader of such a post should know.
std::string builder_notice(const std::string& builder);

}  // namespace platen::changes
