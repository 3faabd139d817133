#pragma once

// An update of Platen itself. A job fetches the release. The server then stops, keeps a copy of the store,
// and tries the new program where no client sees it. Only if that comes up does it take the old one's place.

#include "hosting/platform.h"

namespace platen::hosting {

/// The record of the last update, which is a file, as the store may be put back.
class UpdateRecord {
 public:
  explicit UpdateRecord(const std::filesystem::path& data_folder);

  /// preparing, ready, trying, and then switched or failed; or "".
  std::string phase() const { return text_of(at(record_, "state", "phase")); }
  bool is_running() const { return contains({"preparing", "ready", "trying"}, phase()); }
  const Json& get(std::string_view name) const { return at(record_, "state", name); }
  /// {state, log, history}
  Object describe() const;

  void begin(const std::string& version, const std::filesystem::path& program);
  /// These write the file.
  void note(const std::string& phase, const std::string& line);
  void fail(const std::string& cause);

  std::filesystem::path program() const { return text_of(at(record_, "program")); }
  /// Beside the program, so that one rename switches.
  std::filesystem::path next_program() const { return program().parent_path() / ".platen-update"; }
  std::filesystem::path snapshot() const { return folder_ / "before.db"; }
  std::filesystem::path earlier_program() const { return folder_ / "platen.before"; }

 private:
  std::filesystem::path folder_;
  Object record_;
};

/// Queues the update to this version, and begins the maintenance. Throws an Error if there can be none now.
void order_update(const Platform& platform, const std::string& version, jobs::Order order);

/// The file that this process was started from.
std::filesystem::path installed_program();

}  // namespace platen::hosting
