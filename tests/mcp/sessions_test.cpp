#include "mcp/sessions.h"

#include "support/helpers.h"

namespace platen::mcp {
namespace {

TEST(Sessions, GoOnWhileTheStoreCannotBeWritten) {
  const TemporaryFolder folder;
  store::Database database({folder / "platen.db"});
  Sessions sessions(database);
  const std::string id = sessions.open("ana");
  database.run("UPDATE sessions SET used_at = used_at - 5000");
  database.run("CREATE TRIGGER no_room BEFORE UPDATE ON sessions BEGIN SELECT raise(ABORT, 'full'); END");
  EXPECT_TRUE(sessions.use(id, "ana"));
  EXPECT_FALSE(sessions.use(id, "eli"));
}

}  // namespace
}  // namespace platen::mcp
