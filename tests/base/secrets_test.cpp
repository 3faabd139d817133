#include "base/secrets.h"

#include "support/helpers.h"

namespace platen {
namespace {

TEST(Secrets, OpensOnlyWithTheKeyThatSealed) {
  const TemporaryFolder folder;
  const std::string sealed = SecretBox(folder / "one.key").seal("abcd efgh");
  EXPECT_EQ(SecretBox(folder / "one.key").open(sealed), "abcd efgh");
  EXPECT_EQ(SecretBox(folder / "missing.key").open(sealed), std::nullopt);
  const SecretBox other(folder / "other.key");
  EXPECT_NE(other.seal("abcd efgh"), sealed);
  EXPECT_EQ(other.open(sealed), std::nullopt);
}

TEST(Secrets, ReadsBase64AsItIsReallySent) {
  for (const char* text : {"+/8+AQ==", "+/8+\r\nAQ==\n", "-_8-AQ"}) {
    EXPECT_EQ(from_base64(text), "\xFB\xFF\x3E\x01") << text;
  }
  EXPECT_EQ(from_base64("not base64!"), std::nullopt);
}

}  // namespace
}  // namespace platen
