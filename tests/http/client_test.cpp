#include "http/client.h"

#include <fmt/format.h>

#include "http/server.h"
#include "support/helpers.h"

namespace platen::http {
namespace {

TEST(Client, HoldsNoMoreDescriptorsForMoreSites) {
  const Settings settings;
  const Server server("127.0.0.1:0", settings, [](const Request& /*request*/) { return Response(); });
  const std::string port = Url::parse(server.url())->port;
  Client client(settings);
  for (int site = 0; site < 200; ++site) {
    const Url url = Url::parse(fmt::format("http://site{}.test/", site)).value();
    ASSERT_EQ(client.send({.url = url, .via = "127.0.0.1:" + port}).status, 200);
  }
  // Each of 64 connections has three here, and one in the server.
  EXPECT_LT(std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}), 400);
}

}  // namespace
}  // namespace platen::http
