// What a server does by itself: the built-in schedules.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// One of the three.
struct Cadence {
  std::string cron;
  std::optional<Millis> every;
  std::optional<Millis> run_at;

  std::optional<Millis> next_after(Millis last_run) const;
};

/// What one run of a schedule has queued.
struct Fired {
  std::vector<jobs::Job> jobs;
  Array skipped;  ///< [{siteSlug, reason}]

  void skip(const std::string& slug, const char* reason) {
    skipped.emplace_back(Object{{"siteSlug", slug}, {"reason", reason}});
  }
};

struct Routine {
  std::string key;
  std::string name;
  std::function<Cadence(const Platform&)> cadence;
  /// It has one of these two: it queues jobs like the order that it is given, or does its work at once.
  Fired (*queue)(const Platform&, const jobs::Order&) = nullptr;
  void (*work)(const Platform&, const Cancelled&) = nullptr;
  bool pausable = true;
};

const std::vector<Routine>& routines();

}  // namespace platen::hosting
