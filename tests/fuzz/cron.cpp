// The input is a line with a cron expression, and then a time as people type it.
#include "jobs/cron.h"

#include <cstdlib>

#include "fuzz/fuzz.h"

namespace platen::fuzz {

void examine(std::string_view input) {
  // This zone's clock changes by half an hour.
  [[maybe_unused]] static const int zone = setenv("TZ", "Australia/Lord_Howe", 1);
  const auto [expression, typed] = first_line_of(input);
  const auto time = unless_refused([&] { return parse_future(typed); });
  const auto cron = unless_refused([&] { return jobs::Cron(expression); });
  if (!cron) return;
  require(cron->shortest_gap() >= 1, "runs are a minute apart");
  // A schedule is only ever asked about the present.
  if (!time || *time < parse_date("2020-01-01") || *time > parse_date("2100-01-01")) return;
  const auto next = cron->next_after(*time);
  if (!next) return;
  require(*next > *time && *next % 60'000 == 0, "the next run is at a later whole minute");
  require(parse_date(format_time(*next)) == next, "a time that is written can be read");
}

}  // namespace platen::fuzz
