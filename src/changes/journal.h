#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/settings.h"
#include "changes/step.h"
#include "store/leases.h"
#include "store/maintenance.h"

namespace platen::changes {

/// One call that wrote.
struct Entry {
  std::int64_t id = 0;
  std::int64_t site_id = 0;
  Millis made_at = 0;
  std::string actor;         ///< The key, or other caller, that made it.
  std::int64_t user_id = 0;  ///< The WordPress user that it was made as.
  std::string ability;
};

/// Which entries to find.
struct Search {
  std::int64_t site_id = 0;
  std::optional<std::int64_t> id;
  Millis since = 0;
  std::string actor;  ///< Empty for anyone.
  /// Every step must be of one of `kinds`, or of `own_kinds` if the entry was made as `user_id`.
  Strings kinds;
  Strings own_kinds;
  std::int64_t user_id = 0;
};

/// Which entries to list, of content and of files alike.
struct Listing {
  std::vector<std::int64_t> site_ids;
  std::optional<std::int64_t> id;
  Millis since = 0;
  std::optional<Millis> until;
  std::string actor;  ///< Empty for anyone.
  std::int64_t limit = 1;
  std::int64_t offset = 0;
};

/// The record of every write, kept within the `journal` settings.
class Journal {
 public:
  Journal(store::Database& database, const Settings& settings)
      : database_(database), leases_(database), settings_(settings) {}

  /// Stores a step on the disk and gives it an id. If its `change_id` is 0, `entry` is stored too.
  void begin(const Entry& entry, Step& step, std::string_view file);
  /// Stores an entry, and with it whatever `add_details` stores under its id. Returns that id.
  std::int64_t add(const Entry& entry, const std::function<void(std::int64_t id)>& add_details);
  void save(const Step& step);
  /// Removes a step that WordPress refused. Returns whether its entry went too, having no other.
  bool drop(const Step& step);

  /// The changes to content, newest first.
  std::vector<Entry> find(const Search& search);
  /// Newest first.
  std::vector<Entry> list(const Listing& listing);
  std::int64_t count(const Listing& listing);
  /// Oldest first.
  std::vector<Step> steps(std::int64_t change_id);
  /// The steps on an item whose outcome is unknown.
  std::vector<Step> open_steps(std::int64_t site_id, const Target& target);
  std::string file(const Step& step);

  /// The change that took this step back, unless that has been taken back in turn.
  std::optional<std::int64_t> undone_by(std::int64_t step_id);
  /// The changes that set out to take this step back, and have a step of unknown outcome.
  std::vector<std::int64_t> interrupted_undos(std::int64_t step_id);
  bool has_creation(std::int64_t site_id, const Target& target);
  /// The id that an item of this step's time has now, having perhaps been deleted and brought back since.
  std::int64_t present_id(const Step& step, const std::string& family, std::int64_t id);

  /// The largest file that a step keeps.
  std::size_t max_file_bytes() const;
  store::Leases& leases() { return leases_; }
  /// Throws a 503 Error while a record could be lost to an update of Platen.
  void require_open() { store::refuse_during_maintenance(database_); }

 private:
  Millis oldest_kept() const;
  void prune(std::int64_t newest_change);

  store::Database& database_;
  store::Leases leases_;
  const Settings& settings_;
};

}  // namespace platen::changes
