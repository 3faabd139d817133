// The real program as a child process, over nothing but its standard input and output.
#include "host/host.h"

#include <csignal>

#include "support/helpers.h"

namespace platen::host {
namespace {

class HostTest : public testing::Test {
 protected:
  HostTest() { std::signal(SIGPIPE, SIG_IGN); }

  /// The shell line stands where ssh would, and has the program as "$@".
  Host behind(const std::string& line) const {
    return Host({{"sh", "-c", line, folder / "", PLATEN_PROGRAM, "--data", folder / "", "host"}});
  }

  TemporaryFolder folder;
};

TEST_F(HostTest, AnswersThroughARelayThatPassesOneByteAtATime) {
  const Object site{{"slug", "shop"}, {"id", 1}};
  EXPECT_EQ(behind(R"(dd bs=1 2>/dev/null | "$@" | dd bs=1 2>/dev/null)").call("site.state", site),
            Json(object(R"({"php": "missing", "online": false, "maintenance": false})")));
}

TEST_F(HostTest, ThrowsTheErrorOfTheOtherSide) {
  EXPECT_EQ(error_from([&] { behind(R"("$@")").call("site.sink"); }),
            "400 The host has no action site.sink. Update that server, with POST /api/servers/:id/update.");
}

TEST_F(HostTest, RefusesASlugThatIsAPath) {
  EXPECT_THAT(error_from([&] { behind(R"("$@")").call("site.remove", {{"slug", "../.."}, {"id", 1}}); }),
              testing::StartsWith("400"));
}

TEST_F(HostTest, TakesNoAnswerThatIsCutShort) {
  EXPECT_THAT(error_from([&] { behind(R"("$@" | head -c 12)").call("machine.describe"); }),
              testing::StartsWith("502 The host ended"));
}

TEST_F(HostTest, ActsOnNoRequestThatIsCutShort) {
  EXPECT_EQ(error_from([&] { behind(R"(head -c 12 | "$@")").call("machine.describe"); }),
            "502 The request to the host was cut short.");
}

TEST_F(HostTest, SaysSoWhenSomethingElseAnswers) {
  EXPECT_EQ(error_from([&] { behind("echo Welcome to Debian").call("machine.describe"); }),
            "502 The host's answer is not Platen's.");
}

}  // namespace
}  // namespace platen::host
