// Local files. Each failure is an Error that names the path and the system's reason.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace platen {

inline constexpr std::size_t megabyte = std::size_t{1024} * 1024;

/// Reads a regular file, refusing one of more than `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Makes a file that only this user can read, whole or not at all. One that exists is left as it is.
void create_private_file(const std::filesystem::path& path, std::string_view content);

/// Makes the folder if it is missing, and closes it to other users.
void make_private_folder(const std::filesystem::path& path);

}  // namespace platen
