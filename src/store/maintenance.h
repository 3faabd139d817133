#pragma once

// While Platen updates itself, the store may be put back as it was. So no process takes a change meanwhile.

#include "store/database.h"

namespace platen::store {

/// It ends by itself after half an hour.
void begin_maintenance(Database& database);
void end_maintenance(Database& database);
bool is_in_maintenance(Database& database);

/// Throws a 503 Error during maintenance.
void refuse_during_maintenance(Database& database);

}  // namespace platen::store
