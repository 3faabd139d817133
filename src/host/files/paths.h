// Paths among a site's files, as the worker sees them: relative to the WordPress folder, which it runs in.
#pragma once

#include "base/error.h"
#include "base/files.h"
#include "host/machine.h"

namespace platen::host::files {

inline constexpr std::size_t max_file_bytes = 8 * megabyte;  ///< That is read or saved whole.
inline constexpr std::string_view keep_prefix = ".platen-keep-";

/// The path without an outer slash. Throws a 400 Error for one that breaks the rules.
std::string checked_path(std::string_view given);
bool is_reserved(std::string_view name);
/// The folder in which the change that `arguments` name stages what it adds, and keeps what it displaces.
std::string keep_of(const Object& arguments);

enum class Links : std::uint8_t { follow, keep_last };

/// The real path of something that may not exist yet, in a folder that does. Throws an Error: 403 if a link
/// leads out of the WordPress folder, 404 for a missing folder. The WordPress folder itself is ".".
std::string locate(const std::string& path, Links links);
/// The same for a path as it was given, of something that exists.
std::string locate_existing(const Json& given, Links links);

bool is_there(const Path& path);
Error missing(const std::string& path);
/// The Error for a system call on this path that has just failed.
Error failure_at(const std::string& path);

/// An entry of a listing.
Object describe_entry(const Path& path);
/// Throws a 409 Error for a folder, or a file over max_file_bytes.
std::string read_whole(const std::string& path);

}  // namespace platen::host::files
