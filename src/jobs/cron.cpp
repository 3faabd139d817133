#include "jobs/cron.h"

#include <fmt/format.h>

#include <ctime>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/pattern.h"

namespace platen::jobs {
namespace {

constexpr const char* example = "Give five fields, such as \"0 3 * * *\" for 03:00 each day.";
/// From one 29 February to the next may be eight years.
constexpr int days_searched = 8 * 366;

std::bitset<64> parse_field(const std::string& field, const char* name, std::int64_t lowest,
                            std::int64_t highest) {
  static const Pattern range(R"((?:\*|(\d\d?)(?:-(\d\d?))?)(?:/(\d\d?))?)");
  const auto refusal = [&] {
    return Error(400,
                 fmt::format("\"{}\" is no {} of a cron expression, which is {} to {}.", shorten(field, 40),
                             name, lowest, highest),
                 example);
  };
  std::bitset<64> values;
  for (const auto& item : split(field, ",")) {
    const auto parts = range.groups(item);
    if (!parts) throw refusal();
    const auto step = parse_integer((*parts)[2]);
    const auto first = parse_integer((*parts)[0]);
    const auto last = parse_integer((*parts)[1]).value_or(first && !step ? *first : highest);
    if (first.value_or(lowest) < lowest || first > last || last > highest || step == 0) throw refusal();
    for (auto value = first.value_or(lowest); value <= last; value += step.value_or(1)) {
      values.set(static_cast<std::size_t>(value));
    }
  }
  if (values.none()) throw refusal();
  return values;
}

}  // namespace

Cron::Cron(std::string_view text) {
  const Strings fields = split(text, " \t");
  if (fields.size() != 5) {
    throw Error(400, fmt::format("The cron expression has {} fields.", fields.size()), example);
  }
  minutes_ = parse_field(fields[0], "minute", 0, 59);
  hours_ = parse_field(fields[1], "hour", 0, 23);
  days_ = parse_field(fields[2], "day", 1, 31);
  months_ = parse_field(fields[3], "month", 1, 12);
  weekdays_ = parse_field(fields[4], "weekday", 0, 7);
  if (weekdays_[7]) weekdays_.set(0);
  either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');
}

bool Cron::runs_on(const std::tm& day) const {
  const bool by_date = days_[day.tm_mday];
  const bool by_weekday = weekdays_[day.tm_wday];
  return months_[day.tm_mon + 1] && (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

std::optional<Millis> Cron::next_after(Millis time) const {
  const std::time_t after = time / 1000;
  // What runs in every hour keeps its pace through an hour that a clock change repeats.
  for (std::time_t moment = after / 60 * 60 + 60; hours_.count() == 24 && moment <= after + 7200;
       moment += 60) {
    std::tm clock{};
    localtime_r(&moment, &clock);
    if (minutes_[clock.tm_min] && runs_on(clock)) return moment * 1000;
  }

  std::tm now{};
  localtime_r(&after, &now);
  // It walks the wall clock, so a time that a clock change skips runs late, and one that it repeats runs
  // once.
  for (int ahead = 0; ahead < days_searched; ++ahead) {
    std::tm day{.tm_hour = 12, .tm_mday = now.tm_mday + ahead, .tm_mon = now.tm_mon, .tm_year = now.tm_year};
    timegm(&day);
    if (!runs_on(day)) continue;
    for (int minute = ahead == 0 ? now.tm_hour * 60 + now.tm_min + 1 : 0; minute < 24 * 60; ++minute) {
      if (!runs_at(minute)) continue;
      std::tm moment{.tm_min = minute % 60,
                     .tm_hour = minute / 60,
                     .tm_mday = day.tm_mday,
                     .tm_mon = day.tm_mon,
                     .tm_year = day.tm_year,
                     .tm_isdst = -1};

      if (const std::time_t found = mktime(&moment); found > after) return found * 1000;
    }
  }
  return std::nullopt;
}

int Cron::shortest_gap() const {
  constexpr int day = 24 * 60;
  int gap = day;
  for (int minute = 0, last = -day; minute < 2 * day; ++minute) {
    if (runs_at(minute % day)) gap = std::min(gap, minute - std::exchange(last, minute));
  }
  return gap;
}

std::string time_zone() {
  static const Pattern name(R"(^:?(?:.*zoneinfo/)?([A-Za-z][\w/+-]*)$)");
  std::error_code no_link;
  const char* chosen = std::getenv("TZ");
  return name
      .find(chosen != nullptr ? chosen : std::filesystem::read_symlink("/etc/localtime", no_link).string())
      .value_or("UTC");
}

}  // namespace platen::jobs
