#pragma once

#include <string>

#include "sites/connection.h"

namespace platen::changes {

struct KeptFile {
  wordpress::File file;
  std::string why_not;  ///< Set if the file cannot be had, now or later.
};

/// Fetches a media item's file as it was uploaded, before the item is deleted. Throws if it cannot be had
/// just now, so that a passing fault does not cost the file.
KeptFile keep_file(sites::Connection& site, const Json& media, std::size_t max_bytes);

}  // namespace platen::changes
