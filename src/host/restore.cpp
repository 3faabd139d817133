// A restore builds the backup's files and database beside the site's, so that one rename switches either way.
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>

#include "host/actions.h"
#include "host/database.h"
#include "host/repository.h"

namespace platen::host {
namespace {

Path stage_of(const SiteFolder& site) {
  return site.folder / "restore";
}

/// Tells the two folders apart, wherever each is after a crash. 0 if it is missing.
std::uint64_t identity_of(const Path& folder) {
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) ? status.st_ino : 0;
}

/// Unpacks {part} of {backup}, of {sizeBytes}, from {repository} or {poured} as its input; its SQL goes into
/// the empty {database}. Gives the identities of the {old} and the {new} files.
Json stage(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  const std::string part = text_of(at(arguments, "part"));
  const Path staged = stage_of(site);
  remove_tree(staged);
  require_space(site.folder, integer_of(at(arguments, "sizeBytes")).value_or(0) * 3 / 2, "the restore");
  make_folder(staged);
  if (is_true(at(arguments, "poured"))) {
    unpack_poured(staged, streams);
  } else {
    Repository(machine, arguments, Repository::Use::read)
        .extract(at(arguments, "backup"), part, staged, streams.cancelled);
  }

  if (part != "files") {
    load_database(machine, site, text_of(at(arguments, "database")),
                  {.input = file_source(staged / "site/db.sql"), .cancelled = streams.cancelled});
  }
  if (part != "database") {
    // The backup may be of an earlier site with this name, and so of another user.
    const std::string owner = std::to_string(site.user);
    if (is_root()) {
      run_or_throw("hand over the files", {{"chown", "-hR", owner + ":" + owner, staged / "site/files"}});
    }
    run_or_throw("write the files to the disk", {{"sync", "--file-system", staged}});
  }
  return Object{{"old", identity_of(site.files())}, {"new", identity_of(staged / "site/files")}};
}

/// Makes the folder of this {identity} the site's, and keeps the other.
Json place(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  const Path other = stage_of(site) / "site/files";
  if (at(arguments, "identity") == identity_of(site.files())) return nullptr;
  if (at(arguments, "identity") != identity_of(other)) {
    throw Error(500, "The files to switch to are not there.");
  }
  if (renameat2(AT_FDCWD, other.c_str(), AT_FDCWD, site.files().c_str(), RENAME_EXCHANGE) != 0) {
    throw system_failure("switch the site's files");
  }
  return nullptr;
}

Json clear(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  remove_tree(stage_of(SiteFolder(machine, arguments)));
  return nullptr;
}

}  // namespace

void add_restore_actions(Actions& actions) {
  actions["restore.stage"] = stage;
  actions["restore.place"] = place;
  actions["restore.clear"] = clear;
}

}  // namespace platen::host
