#include "hosting/catalog.h"

#include "support/helpers.h"

namespace platen::hosting {
namespace {

TEST(Catalog, TakesInTheZipsThatAnEarlierFormatKeptAsFiles) {
  const TemporaryFolder folder;
  store::Database database({folder / "platen.db"});
  database.run("INSERT INTO catalog VALUES (3, 'zip', 'tides', 'Tides', '1.0', 0, 1)");
  std::filesystem::create_directory(folder / "plugins");
  const std::string bytes("PK\0\xFF", 4);
  folder.write("plugins/3.zip", bytes);

  Catalog catalog(database);
  catalog.adopt_zips(folder / "plugins");
  catalog.adopt_zips(folder / "plugins");
  EXPECT_EQ(catalog.zip_of(catalog.get(3)), bytes);
  EXPECT_FALSE(std::filesystem::exists(folder / "plugins"));
}

}  // namespace
}  // namespace platen::hosting
