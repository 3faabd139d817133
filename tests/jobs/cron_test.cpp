#include "jobs/cron.h"

#include <ctime>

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

TEST(Cron, NamesTheFieldAtFault) {
  EXPECT_THAT(error_from([] { Cron("0 24 * * *"); }), testing::HasSubstr("\"24\" is no hour"));
  EXPECT_THAT(error_from([] { Cron("*/0 * * * *"); }), testing::HasSubstr("no minute"));
  EXPECT_THAT(error_from([] { Cron("0 0 9-1 * *"); }), testing::HasSubstr("no day"));
  EXPECT_THAT(error_from([] { Cron("@daily"); }), testing::HasSubstr("1 fields"));
}

}  // namespace
}  // namespace platen::jobs
