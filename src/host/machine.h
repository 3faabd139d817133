// Where things are on the machine that runs the sites. All of it is inside one private folder.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

#include "base/descriptor.h"
#include "base/json.h"
#include "base/settings.h"

namespace platen::host {

using Path = std::filesystem::path;

/// Where a site sees its WordPress folder, whichever site it is.
inline constexpr const char* site_root = "/var/www/html";

/// As root, each site and service has a user number of its own, from a range that Debian and systemd leave
/// unused. A site's is this plus its id.
inline constexpr uid_t first_user = 1'900'000'000;
inline constexpr uid_t web_user = first_user;
inline constexpr uid_t database_user = first_user - 1;
inline constexpr uid_t mail_user = first_user - 2;
inline constexpr uid_t drill_user = first_user - 3;
inline constexpr uid_t postfix_user = first_user - 4;
inline constexpr gid_t postdrop_group = first_user - 5;
inline constexpr uid_t signer_user = first_user - 6;
inline constexpr uid_t ftp_user = first_user - 7;

struct Machine {
  static constexpr const char* backup_marker = ".platen-backups";

  Path folder;
  const Settings& settings;

  /// Of what this installation has outside its folder: cgroups, and a table of the firewall.
  std::string name() const;

  Path sites() const { return folder / "sites"; }
  Path services() const { return folder / "services"; }
  Path logs() const { return folder / "logs"; }
  /// The folder that is meant to hold the backups, which may be on a disk of its own.
  Path backup_root() const;
  /// False if that has been moved to a disk which is not mounted.
  bool has_backup_root() const;
  /// The same folder. Throws a 409 Error unless it is there.
  Path backups() const;
  /// Keeps the backups where they are until the result is closed.
  Descriptor hold_backups() const;
  /// What every site may read: WP-CLI and Platen's PHP.
  Path tools() const { return folder / "tools"; }
  /// A shared service's `etc`, `data` and `run`.
  Path home_of(const std::string& service) const { return folder / service; }
};

/// One site's folder. The site can write only inside `files`, `cache` and `tmp`, and outside its
/// sandbox no path through those can be trusted.
struct SiteFolder {
  /// The site that `arguments` name by "slug" and "id".
  SiteFolder(const Machine& machine, const Object& arguments);

  std::string slug;
  uid_t user;
  Path folder;

  Path files() const { return folder / "html"; }
  Path etc() const { return folder / "etc"; }
  Path run() const { return folder / "run"; }
  Path tmp() const { return folder / "tmp"; }
  Path cache() const { return folder / "cache"; }
  std::string service() const { return "php-" + slug; }
};

bool is_root();

/// Makes a folder if it is missing. As root, it gives the folder to `owner`.
void make_folder(const Path& folder, uid_t owner = 0);

/// Puts a file in place, whole or not at all, unless it has this content already. Returns whether it did.
bool write_file(const Path& file, std::string_view content, unsigned mode = 0644, uid_t owner = 0);

/// The first 64 KB of a file, or "" if it cannot be read. It serves /proc and /sys, whose files have no size.
std::string small_text(const Path& file);

/// Removes a file or a folder, whatever its modes, following no link. One that is missing is no fault.
void remove_tree(const Path& path);

/// The space that a folder takes.
std::int64_t tree_bytes(const Path& folder);

/// Throws a 409 Error unless the disk of `folder` has this much free.
void require_space(const Path& folder, std::int64_t bytes, const std::string& purpose);

}  // namespace platen::host
