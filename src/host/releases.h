#pragma once

#include "base/json.h"

namespace platen::host {

/// The text of a wp-config.php with new salts. `constants` has the PHP source of more, or of other salts.
std::string wp_config(const std::string& table_prefix, const Object& constants);

}  // namespace platen::host
