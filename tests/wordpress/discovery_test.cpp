#include "wordpress/discovery.h"

#include "support/helpers.h"

namespace platen::wordpress {
namespace {

TEST(Discovery, ReadsAnAddressAsPeopleTypeIt) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"example.test", "https://example.test/"},
      {" Example.test/blog// ", "https://example.test/blog/"},
      {"example.test/blog/wp-admin/edit.php?post_type=page#top", "https://example.test/blog/"},
      {"example.test/wp-login.php?redirect_to=https://example.test/", "https://example.test/"},
      {"<http://example.test/wp-json/>", "http://example.test/"},
      {"bücher.test", "https://xn--bcher-kva.test/"},
      {"localhost:8080", "http://localhost:8080/"}};
  for (const auto& [typed, meant] : cases) EXPECT_EQ(read_typed_address(typed).text(), meant);
}

TEST(Discovery, DoesNotRepeatAPasswordThatIsInTheAddress) {
  const std::string error = error_from([] { read_typed_address("https://maria:hunter2@example.test"); });
  EXPECT_THAT(error, testing::StartsWith("400"));
  EXPECT_THAT(error, testing::Not(testing::HasSubstr("hunter2")));
}

}  // namespace
}  // namespace platen::wordpress
