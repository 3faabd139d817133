#pragma once

#include <filesystem>

namespace platen::cli {

/// With no store open: takes an update that is ready, or was cut short, to its end. If there was one, this
/// process then becomes the installed program, with the same words.
void switch_release(const std::filesystem::path& data_folder);

}  // namespace platen::cli
