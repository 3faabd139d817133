#include "base/process.h"

#include <csignal>

#include "base/files.h"
#include "support/helpers.h"

namespace platen {
namespace {

TEST(Process, GivesEachWordAsItIs) {
  EXPECT_EQ(output_of("print", {{"printf", "%s|", "a b", "$(id)", "'", ""}}), "a b|$(id)|'||");
  EXPECT_THAT(error_from([] { run_command({{"echo", std::string("a\0b", 3)}}, {}); }),
              testing::StartsWith("400"));
}

TEST(Process, InheritsNoEnvironment) {
  setenv("PLANTED", "secret", 1);
  EXPECT_EQ(output_of("print", {{"sh", "-c", "echo $PLANTED-$GIVEN"}, {"GIVEN=yes"}}), "-yes\n");
}

TEST(Process, PassesMoreThanAPipeHoldsBothWays) {
  const std::string bytes(3 * megabyte, 'x');
  EXPECT_EQ(output_of("copy", {{"cat"}}, {.input = source_of(bytes)}), bytes);
}

TEST(Process, ReportsTheExitCodeOrSignal) {
  EXPECT_EQ(run_command({{"sh", "-c", "exit 3"}}, {}), 3);
  EXPECT_EQ(run_command({{"sh", "-c", "kill -KILL $$"}}, {}), 128 + SIGKILL);
  EXPECT_EQ(error_from([] { run_or_throw("sail", {{"false"}}); }), "500 Cannot sail (exit code 1).");
}

TEST(Process, EndsWhenCancelled) {
  std::string id;
  const Streams streams{.output = append_to(id, 100), .cancelled = [&] { return !id.empty(); }};
  EXPECT_THROW(run_command({{"sh", "-c", "echo $$; exec sleep 600"}}, streams), Interrupted);
  EXPECT_FALSE(std::filesystem::exists("/proc/" + trim(id)));
}

TEST(Process, QuotesAnyWordForAShell) {
  for (const std::string word : {"", "a b", "it's", R"($HOME `id` "x" \)", "a\nb", "*"}) {
    EXPECT_EQ(output_of("print", {{"sh", "-c", "printf '[%s]' " + shell_quoted(word)}}), "[" + word + "]");
  }
}

}  // namespace
}  // namespace platen
