#pragma once

#include "base/descriptor.h"
#include "host/sandbox.h"

namespace platen::host {

/// One site's restic repository, which this holds locked. A backup is the snapshot that has its tag, and
/// holds /site/files, /site/db.sql and /site/manifest.json.
class Repository {
 public:
  enum class Use : std::uint8_t {
    read,
    add,    ///< Beside readers, so that a long upload holds up no backup.
    erase,  ///< The same, and alone if it can be.
  };

  /// That of the site whose id `arguments` give as "repository".
  Repository(const Machine& machine, const Object& arguments, Use use);

  bool exists() const;
  /// Whether nothing else reads it, so that data may be removed.
  bool is_alone() const { return is_alone_; }
  void create(const Cancelled& cancelled) const;
  void destroy() const;
  /// Shows it to a sandbox as /repository, with its password as /password.
  Sandbox& show_to(Sandbox& sandbox) const;

  /// restic with these words, in a sandbox that is also shown the repository.
  Command restic(Strings words, Sandbox sandbox = Sandbox::caretaker()) const;
  /// Each has `id` and `tags`.
  Array snapshots(const Cancelled& cancelled) const;
  /// That of a backup, or null.
  Json snapshot_of(const Json& backup_id, const Cancelled& cancelled) const;
  /// Writes a backup's "files", "database" or "both" into `target`/site, and checks every file.
  void extract(const Json& backup_id, const std::string& part, const Path& target,
               const Cancelled& cancelled) const;

  static std::string tag_of(const Json& backup_id);
  static bool is_of(const Json& snapshot, const Json& backup_id);

 private:
  Sandbox& show(const Path& folder, Sandbox& sandbox) const;
  Command restic_in(const Path& folder, Strings words, Sandbox sandbox) const;

  Descriptor root_lock_;
  Path folder_;
  Use use_;
  bool is_alone_ = false;
  Descriptor readers_lock_;
  Descriptor writers_lock_;
};

/// Unpacks the input, which backup.pour has sent, into `target`/site.
void unpack_poured(const Path& target, const Streams& streams);

}  // namespace platen::host
