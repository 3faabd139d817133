#pragma once

// The signed manifest of Platen's newest release: {version, url, sha256, notes}.

#include "hosting/platform.h"

namespace platen::hosting {

/// Reads the feed, if there is one, and stores what it finds, or why it cannot.
void look_for_release(const Platform& platform, const Cancelled& cancelled);

/// {latest, checkedAt, error}
Object known_release(const Platform& platform);

/// The manifest, if it is of a release after this one. Otherwise null.
Json newer_release(const Platform& platform);

/// The release's program, which matches the manifest.
std::string download_release(const Platform& platform, const Json& release, const Cancelled& cancelled);

}  // namespace platen::hosting
