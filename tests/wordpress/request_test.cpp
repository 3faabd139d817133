#include "wordpress/request.h"

#include "support/helpers.h"

namespace platen::wordpress {
namespace {

TEST(Request, ReadsARouteHoweverItIsTyped) {
  for (const char* route :
       {"/wp/v2/posts", "wp/v2/posts/", " /wp-json/wp/v2/posts ", "/wp/v2/%70osts", "/wp/v2/%2570osts"}) {
    EXPECT_EQ(parse_request("GET", route).route, "/wp/v2/posts") << route;
  }
}

TEST(Request, RefusesARouteThatLeavesTheApi) {
  for (const char* route : {"/../wp-login.php", "/wp/%2e%2e/%252e%252e/x", "//other.test/x",
                            "https://other.test/x", "/a\\b", "/a%0a", "/a%3F_method=DELETE", "/a/..;/b"}) {
    EXPECT_THAT(error_from([&] { parse_request("GET", route); }), testing::StartsWith("400 The route leaves"))
        << route;
  }
}

TEST(Request, ReadsAQueryAsPhpDoes) {
  EXPECT_EQ(parse_request("GET", "/x?a.b=1&c[]=2&c[]=3&d[e][f]=4+5&g[=6").query,
            object(R"({"a_b": "1", "c": ["2", "3"], "d": {"e": {"f": "4 5"}}, "g_": "6"})"));
}

TEST(Request, RefusesOverridesInEverySpelling) {
  for (const std::string& name :
       std::vector<std::string>{"_method", ".method", " _method", "_method[]", "rest.route", "rest route",
                                "rest[route", std::string("_method\0x", 9)}) {
    EXPECT_THAT(error_from([&] { refuse_overrides({{name, "DELETE"}}); }), testing::StartsWith("400"))
        << name;
  }
  EXPECT_EQ(error_from([] { refuse_overrides({{"payment_method", "cod"}}); }), "");
}

}  // namespace
}  // namespace platen::wordpress
