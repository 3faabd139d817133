#include "base/clock.h"

#include "support/helpers.h"

namespace platen {
namespace {

TEST(Clock, ReadsDatesInTheirZones) {
  for (const char* text : {"2026-01-31T09:30:00Z", "2026-01-31 09:30", "2026-01-31T10:30+01:00",
                           "2026-01-31t04:00:00.250-0530"}) {
    EXPECT_EQ(format_time(parse_past(text)), "2026-01-31T09:30:00Z") << text;
  }
}

TEST(Clock, CountsLengthsOfTimeFromNow) {
  const Millis start = now();
  const Millis back = parse_past("2 hours ago") + millis(std::chrono::hours(2));
  const Millis forward = parse_future("30d") - millis(std::chrono::days(30));
  EXPECT_LE(start, back);
  EXPECT_LE(back, forward);
  EXPECT_LE(forward, now());
}

TEST(Clock, RefusesWhatIsAmbiguousOrImpossible) {
  for (const char* text : {"", "30", "3 months", "500ms", "2026-02-30", "01/02/2026", "2026-01-31T25:00"}) {
    EXPECT_THAT(error_from([&] { parse_past(text); }), testing::HasSubstr("is not a time")) << text;
  }
}

}  // namespace
}  // namespace platen
