#include "jobs/cron.h"

#include <ctime>

#include "base/text.h"
#include "support/helpers.h"

namespace platen::jobs {
namespace {

std::string next(const char* cron, const char* after, const char* zone = "UTC0") {
  setenv("TZ", zone, 1);
  tzset();
  const auto time = Cron(cron).next_after(parse_date(after).value());
  return time ? format_time(*time) : "never";
}

TEST(Cron, FindsTheNextRun) {
  EXPECT_EQ(next("0 3 * * *", "2026-01-31T02:59:59Z"), "2026-01-31T03:00:00Z");
  EXPECT_EQ(next("0 3 * * *", "2026-01-31T03:00:00Z"), "2026-02-01T03:00:00Z");
  EXPECT_EQ(next("*/20 9-17 * * 1-5", "2026-01-30T17:40:00Z"), "2026-02-02T09:00:00Z");
  EXPECT_EQ(next("0 0 * * 7", "2026-01-29"), "2026-02-01T00:00:00Z");
  EXPECT_EQ(next("0 0 29 2 *", "2026-01-01"), "2028-02-29T00:00:00Z");
  EXPECT_EQ(next("0 0 31 2 *", "2026-01-01"), "never");
}

TEST(Cron, TakesEitherKindOfDayWhenBothAreNamed) {
  EXPECT_EQ(next("0 0 13 * 1", "2026-02-01"), "2026-02-02T00:00:00Z");
  EXPECT_EQ(next("0 0 13 * 1", "2026-02-10"), "2026-02-13T00:00:00Z");
}

TEST(Cron, RunsOnceOnTheDaysWhenClocksChange) {
  const char* berlin = "CET-1CEST,M3.5.0,M10.5.0/3";
  EXPECT_THAT(next("30 2 * * *", "2026-03-28T12:00:00Z", berlin), testing::StartsWith("2026-03-29"));
  EXPECT_EQ(next("30 2 * * *", "2026-10-25T00:30:00Z", berlin), "2026-10-26T01:30:00Z");
}

/// The runs from one time up to another.
Strings runs(const char* cron, std::string after, const char* before, const char* zone) {
  Strings times;
  while ((after = next(cron, after.c_str(), zone)) < before) times.push_back(after);
  return times;
}

TEST(Cron, RunsOnceADayAllYearInAnyZone) {
  // Their clocks change at midnight, by half an hour, for Ramadan, and never.
  for (const char* zone : {"America/New_York", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca",
                           "Asia/Kathmandu"}) {
    for (const char* cron : {"0 0 * * *", "30 1 * * *", "15 2 * * *", "30 23 * * *"}) {
      const std::string first = next(cron, "2026-01-01", zone);
      EXPECT_EQ(runs(cron, first, ("2027" + first.substr(4)).c_str(), zone).size(), 364U)
          << zone << " " << cron;
    }
  }
}

TEST(Cron, KeepsItsPaceThroughAClockChangeIfItRunsInEveryHour) {
  EXPECT_EQ(runs("*/15 * * * *", "2026-11-01T04:00:00Z", "2026-11-01T08:01", "America/New_York").size(), 16U);
  EXPECT_EQ(runs("*/15 * * * *", "2026-03-08T05:00:00Z", "2026-03-08T09:01", "America/New_York").size(), 16U);
}

TEST(Cron, KnowsItsShortestGap) {
  EXPECT_EQ(Cron("*/7 * * * *").shortest_gap(), 4);
  EXPECT_EQ(Cron("1,58 3 * * *").shortest_gap(), 57);
  EXPECT_EQ(Cron("0 3 * * 1").shortest_gap(), 24 * 60);
}

TEST(Cron, NamesTheFieldAtFault) {
  EXPECT_THAT(error_from([] { Cron("0 24 * * *"); }), testing::HasSubstr("\"24\" is no hour"));
  EXPECT_THAT(error_from([] { Cron("*/0 * * * *"); }), testing::HasSubstr("no minute"));
  EXPECT_THAT(error_from([] { Cron("0 0 9-1 * *"); }), testing::HasSubstr("no day"));
  EXPECT_THAT(error_from([] { Cron("@daily"); }), testing::HasSubstr("1 fields"));
}

}  // namespace
}  // namespace platen::jobs
