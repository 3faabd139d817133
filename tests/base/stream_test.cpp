#include "base/stream.h"

#include "support/helpers.h"

namespace platen {
namespace {

void read_all(const Streams& streams, std::size_t& size) {
  for (std::string piece; !(piece = streams.input()).empty();) size += piece.size();
}

TEST(PipeBetween, PassesOnMoreThanItHolds) {
  std::size_t size = 0;
  pipe_between(
      [](const Streams& streams) {
        for (int count = 0; count < 500; ++count) streams.output(std::string(10'000, 'a'));
      },
      [&](const Streams& streams) { read_all(streams, size); }, {});
  EXPECT_EQ(size, 5'000'000);
}

TEST(PipeBetween, NeverLetsAFailedInputLookComplete) {
  bool is_complete = false;
  const auto produce = [](const Streams& streams) {
    streams.output("half");
    throw Error(502, "Cut.");
  };
  const auto consume = [&](const Streams& streams) {
    std::size_t size = 0;
    read_all(streams, size);
    is_complete = true;
  };
  EXPECT_EQ(error_from([&] { pipe_between(produce, consume, {}); }), "502 Cut.");
  EXPECT_FALSE(is_complete);
}

TEST(PipeBetween, StopsTheProducerAndKeepsTheConsumersFailure) {
  const auto produce = [](const Streams& streams) {
    while (!streams.cancelled()) streams.output(std::string(10'000, 'a'));
    throw Error(504, "Stopped.");
  };
  EXPECT_EQ(error_from([&] { pipe_between(produce, [](const Streams&) { throw Error(409, "Full."); }, {}); }),
            "409 Full.");
}

}  // namespace
}  // namespace platen
