#include "http/url.h"

#include "support/helpers.h"

namespace platen::http {
namespace {

TEST(Url, NormalisesWhatItParses) {
  EXPECT_EQ(Url::parse("HTTPS://Example.TEST:443/a/../b c?d#e")->text(), "https://example.test/b%20c?d");
  EXPECT_EQ(Url::parse("http://example.test/a/b")->resolve("../c")->text(), "http://example.test/c");
  EXPECT_FALSE(Url::parse("file:///etc/hostname"));
}

TEST(Url, RefusesAHostThatWouldBeReadAgainAsAnother) {
  EXPECT_FALSE(Url::parse("http://%2531%2532%2537.0.0.1/"));
  EXPECT_FALSE(Url::parse("http://12%37.1/"));
  EXPECT_EQ(Url::parse("http://%65xample.test/")->host, "example.test");
  EXPECT_EQ(Url::parse("http://Bücher.test/")->host, "xn--bcher-kva.test");
}

TEST(Url, KnowsLoopbackFromItsLookalikes) {
  for (const char* host : {"localhost", "shop.localhost", "127.0.0.2", "[::1]"}) {
    EXPECT_TRUE(Url::parse(std::string("http://") + host)->is_loopback()) << host;
  }
  for (const char* host : {"localhost.example.test", "127.0.0.1.example.test", "localhost@example.test"}) {
    EXPECT_FALSE(Url::parse(std::string("http://") + host)->is_loopback()) << host;
  }
}

TEST(Url, TellsPublicAddressesFromTheRest) {
  for (const char* address : {"11.0.0.1", "172.32.0.1", "100.128.0.1", "2400::1"}) {
    EXPECT_TRUE(is_public_address(address)) << address;
  }
  for (const char* address :
       {"0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.1", "169.254.1.1", "172.31.255.255", "192.168.0.1",
        "255.255.255.255", "::", "::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fd00::1",
        "fe80::1", "text"}) {
    EXPECT_FALSE(is_public_address(address)) << address;
  }
}

}  // namespace
}  // namespace platen::http
