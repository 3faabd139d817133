#include "store/maintenance.h"

#include "base/clock.h"
#include "base/error.h"

namespace platen::store {

void begin_maintenance(Database& database) {
  database.run(
      "INSERT INTO leases VALUES ('maintenance', '', $1) ON CONFLICT (name) DO UPDATE SET expires_at = $1",
      {now() + millis(std::chrono::minutes(30))});
}

void end_maintenance(Database& database) {
  database.run("DELETE FROM leases WHERE name = 'maintenance'");
}

bool is_in_maintenance(Database& database) {
  return database.number("SELECT 1 FROM leases WHERE name = 'maintenance' AND expires_at > $1", {now()})
      .has_value();
}

void refuse_during_maintenance(Database& database) {
  if (!is_in_maintenance(database)) return;
  throw Error(503, "Platen is updating itself, so nothing was changed.", "Try again in a minute.");
}

}  // namespace platen::store
