#pragma once

#include "base/json.h"

namespace platen::panel {

/// Every endpoint, as OpenAPI 3.1.
Object openapi_document();

}  // namespace platen::panel
