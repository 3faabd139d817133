#include "host/repository.h"

#include <sys/file.h>

#include "base/files.h"
#include "base/secrets.h"

namespace platen::host {

namespace fs = std::filesystem;

Repository::Repository(const Machine& machine, const Object& arguments, Use use)
    : root_lock_(machine.hold_backups()),
      folder_(machine.backups() / std::to_string(integer_of(at(arguments, "repository")).value())),
      use_(use) {
  make_folder(machine.folder / "locks");
  const Path lock = machine.folder / "locks" / folder_.filename();
  if (use != Use::read) writers_lock_ = lock_file(lock.string() + ".writers", LOCK_EX);
  if (use == Use::erase) readers_lock_ = lock_file(lock, LOCK_EX | LOCK_NB);
  is_alone_ = static_cast<bool>(readers_lock_);
  if (!is_alone_) readers_lock_ = lock_file(lock, LOCK_SH);
  if (use == Use::read) return;
  if (!fs::exists(folder_ / "locks")) return;
  // Any lock of restic's own is from one that was killed, and it would not wait for it.
  for (const auto& stale : fs::directory_iterator(folder_ / "locks")) fs::remove(stale.path());
}

bool Repository::exists() const {
  return fs::exists(folder_);
}

void Repository::create(const Cancelled& cancelled) const {
  // restic insists on a password. It lies beside the repositories, so that the folder is a whole backup.
  make_folder(folder_.parent_path());
  create_private_file(folder_.parent_path() / "password", random_token());
  const Path draft = folder_.string() + ".new";
  remove_tree(draft);
  make_folder(draft);
  run_or_throw("make the backups' repository",
               restic_in(draft, {"init", "--repository-version=2"}, Sandbox::caretaker()),
               {.cancelled = cancelled});
  fs::rename(draft, folder_);
}

void Repository::destroy() const {
  const Path leaving = folder_.string() + ".new";
  remove_tree(leaving);
  if (exists()) fs::rename(folder_, leaving);
  remove_tree(leaving);
}

Command Repository::restic(Strings words, Sandbox sandbox) const {
  if (!exists()) {
    throw Error(409, "The backup's files are not on this machine.",
                "Put back hosting/backups in the data folder.");
  }
  return restic_in(folder_, std::move(words), std::move(sandbox));
}

Command Repository::restic_in(const Path& folder, Strings words, Sandbox sandbox) const {
  words.insert(words.begin(), {"restic", "--repo=/repository", "--password-file=/password", "--no-cache"});
  if (use_ == Use::read) words.emplace_back("--no-lock");
  return show(folder, sandbox).command({words});
}

Sandbox& Repository::show_to(Sandbox& sandbox) const {
  return show(folder_, sandbox);
}

Sandbox& Repository::show(const Path& folder, Sandbox& sandbox) const {
  return sandbox.share(folder, "/repository").show(folder_.parent_path() / "password", "/password");
}

Array Repository::snapshots(const Cancelled& cancelled) const {
  if (!exists()) return {};
  return items_of(
      parse_json(output_of("list the backups", restic({"snapshots", "--json"}), {.cancelled = cancelled})));
}

Json Repository::snapshot_of(const Json& backup_id, const Cancelled& cancelled) const {
  for (const Json& snapshot : snapshots(cancelled)) {
    if (is_of(snapshot, backup_id)) return snapshot;
  }
  return nullptr;
}

void Repository::extract(const Json& backup_id, const std::string& part, const Path& target,
                         const Cancelled& cancelled) const {
  Strings words{"restore", "latest", "--tag=" + tag_of(backup_id), "--target=/target", "--verify"};
  if (part == "files") words.emplace_back("--exclude=/site/db.sql");
  if (part == "database") words.emplace_back("--exclude=/site/files");
  run_or_throw("read the backup", restic(words, Sandbox::caretaker().share(target, "/target")),
               {.cancelled = cancelled});
}

std::string Repository::tag_of(const Json& backup_id) {
  return "backup-" + std::to_string(integer_of(backup_id).value());
}

bool Repository::is_of(const Json& snapshot, const Json& backup_id) {
  return contains(texts_of(at(snapshot, "tags")), tag_of(backup_id));
}

void unpack_poured(const Path& target, const Streams& streams) {
  run_or_throw("unpack the backup",
               Sandbox::caretaker()
                   .share(target, "/target")
                   .command({{"tar", "--extract", "--no-same-owner", "--same-permissions", "--ignore-zeros",
                              "--directory=/target"}}),
               {.input = streams.input, .cancelled = streams.cancelled});
  // These are used outside any sandbox, and another server has sent them.
  for (const char* name : {"site", "site/files", "site/db.sql", "site/manifest.json"}) {
    if (fs::is_symlink(target / name)) throw Error(502, "The other server sent something that is no backup.");
  }
}

}  // namespace platen::host
