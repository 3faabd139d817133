#pragma once

#include <cstdint>
#include <functional>

#include "base/cancelled.h"
#include "base/text.h"
#include "host/machine.h"

namespace platen::host {

enum class Formats : std::uint8_t {
  zip,
  any,          ///< A zip, or a tar that may be compressed.
  any_or_file,  ///< Anything else is one file, which may be compressed too.
};

struct Unpacked {
  std::int64_t files = 0;
  std::int64_t skipped = 0;  ///< Links and other entries that are neither file nor folder.
};

/// Unpacks into a new folder. Throws a 400 Error for an archive that is damaged or has an entry that would
/// land outside it, and a 409 Error before the disk is nearly full.
Unpacked unpack(const Path& archive, const Path& folder, Formats formats, const Cancelled& cancelled);

/// Writes a zip of some entries of `folder`, without links or `left_out`. Returns the number of files.
std::int64_t pack_zip(const Path& folder, const Strings& names, const Path& zip, const Path& left_out,
                      const Cancelled& cancelled);

/// Calls `visit` with the path and the first bytes of each file in a zip. Throws as unpack() does.
void look_into_zip(std::string_view zip,
                   const std::function<void(const std::string& path, std::string_view start)>& visit);

/// Throws a 409 Error if writing this much more in `folder` would leave its disk less than 1 GiB.
void require_reserve(const Path& folder, std::int64_t bytes);

}  // namespace platen::host
