#include "base/settings.h"

#include "support/helpers.h"

namespace platen {
namespace {

Settings settings_from(std::string_view text) {
  const TemporaryFolder folder;
  return load_settings(folder.write("platen.toml", text));
}

TEST(Settings, ReadsAFileAsWindowsSavesIt) {
  const Settings settings = settings_from(
      "\xEF\xBB\xBF[gateway]\r\nlegacy = true\r\nnamespaces = [\"a/\", \"\"]\r\n[journal]\r\ndays = 7");
  EXPECT_TRUE(settings.legacy);
  EXPECT_EQ(settings.namespaces, Strings{"a/"});
  EXPECT_EQ(settings.journal_days, 7);
}

TEST(Settings, NamesWhatIsWrongAndWhere) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"[gateway]\nlegasy = true", "line 2: gateway.legasy is not a setting. Did you mean gateway.legacy?"},
      {"offline = \"perhaps\"", "line 1: offline must be true or false."},
      {"journal.days = 0", "journal.days must be a whole number"},
      {"jwt.issuer = “a”", "straight quotes"}};
  for (const auto& one : cases) {
    EXPECT_THAT(error_from([&] { settings_from(one.first); }), testing::HasSubstr(one.second));
  }
}

}  // namespace
}  // namespace platen
