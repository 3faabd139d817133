// Copies of backups at a destination. Each action takes {remote}, and some a {snapshot} there.
#include <algorithm>

#include "base/secrets.h"
#include "host/actions.h"
#include "host/checks.h"
#include "host/database.h"
#include "host/remote.h"
#include "host/repository.h"
#include "host/scratch.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

/// Gives [{name, ok, detail}], up to the first that fails.
Json test(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Remote remote(machine, arguments, streams.cancelled);
  const std::string trial = "DESTINATION/platen-test-" + random_uuid();
  bool exists = false;
  const std::vector<std::pair<const char*, std::function<void()>>> steps{
      {"list", [&] { exists = remote.exists(); }},
      {"write", [&] { remote.rclone("write to the destination", {"rcat", trial}, "A test by Platen.\n"); }},
      {"delete", [&] { remote.rclone("delete at the destination", {"deletefile", trial}); }},
      {"passphrase",
       [&] {
         if (exists) remote.snapshots();
       }},
  };
  Array checks;
  for (const auto& [name, step] : steps) {
    try {
      step();
      checks.emplace_back(Object{{"name", name}, {"ok", true}, {"detail", "It works."}});
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      const Strings said = split(text_of(at(error.details(), "output")), "\n");
      checks.emplace_back(Object{
          {"name", name},
          {"ok", false},
          {"detail", said.empty() ? error.sentences() : error.what() + (" " + shorten(said.back(), 500))}});
      break;
    }
  }
  return checks;
}

/// Gives [{id, tags}], oldest first. With {creates}, it makes the repository if there is none.
Json list(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Remote remote(machine, arguments, streams.cancelled);
  if (remote.exists()) {
    return array_from(remote.snapshots(),
                      [](const Json& one) { return pick(one.as_object(), {"id", "tags"}); });
  }
  if (is_true(at(arguments, "creates"))) {
    remote.restic("make the destination's repository", {"init", "--repository-version=2"});
  }
  return Array();
}

/// Copies {backup} of {repository}, and gives the id of its snapshot at the destination.
Json send(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Remote remote(machine, arguments, streams.cancelled);
  const Repository repository(machine, arguments, Repository::Use::read);
  const Json local = repository.snapshot_of(at(arguments, "backup"), streams.cancelled);
  if (local.is_null()) throw Error(409, "The backup's files are not on this machine.");
  Sandbox sandbox = Sandbox::caretaker();
  remote.restic("copy the backup",
                {"copy", "--no-lock", "--from-repo=/repository", "--from-password-file=/password",
                 text_of(at(local, "id"))},
                repository.show_to(sandbox));
  for (const Json& copy : remote.snapshots()) {
    if (at(copy, "tree") == at(local, "tree") && Repository::is_of(copy, at(arguments, "backup"))) {
      return at(copy, "id");
    }
  }
  throw Error(502, "The destination took the backup, but does not list it.", "Test the destination.");
}

/// Copies the snapshot into {repository}.
Json fetch(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Remote remote(machine, arguments, streams.cancelled);
  const Repository repository(machine, arguments, Repository::Use::add);
  if (!remote.exists()) throw Error(502, "The destination holds no backups.", "Check its settings.");
  if (!repository.exists()) repository.create(streams.cancelled);
  require_space(machine.backups(), integer_of(at(arguments, "sizeBytes")).value_or(0), "the backup");
  remote.copy_to(repository, text_of(at(arguments, "snapshot")));
  if (repository.snapshot_of(at(arguments, "backup"), streams.cancelled).is_null()) {
    throw Error(502, "The destination no longer has the backup.", "Choose another.");
  }
  return nullptr;
}

/// Erases {snapshots}, and frees the space that only they took.
Json forget(const Machine& machine, const Object& arguments, const Streams& streams) {
  Remote(machine, arguments, streams.cancelled)
      .restic("erase old copies", united({"forget", "--prune"}, texts_of(at(arguments, "snapshots"))));
  return nullptr;
}

/// Leaves the snapshot at site/ in `folder`, with every file checked.
void extract(const Machine& machine, const Object& arguments, const Path& folder,
             const Cancelled& cancelled) {
  require_space(folder, integer_of(at(arguments, "sizeBytes")).value_or(0) * 2, "reading the copy");
  // Without the cache, so that all of it is read from the destination.
  Remote(machine, arguments, cancelled)
      .restic("read the copy",
              {"restore", text_of(at(arguments, "snapshot")), "--no-lock", "--no-cache", "--target=/target",
               "--verify"},
              Sandbox::caretaker().share(folder, "/target"));
}

/// Restores a site's snapshot where it harms nothing. Gives {files, tables}: how many it has.
Json drill(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Scratch scratch(machine);
  extract(machine, arguments, scratch.path(), streams.cancelled);
  const Path restored = scratch.path() / "site";
  if (!fs::is_regular_file(fs::symlink_status(restored / "db.sql"))) {
    throw Error(502, "The copy has no database.");
  }
  const Strings tables = try_dump(machine, restored / "db.sql", streams.cancelled);
  const bool has_options =
      std::ranges::any_of(tables, [](const std::string& name) { return name.ends_with("options"); });
  if (!has_options || !fs::exists(fs::symlink_status(restored / "files/wp-settings.php"))) {
    throw Error(502, "The copy holds no WordPress.", "Check the site that it is of.");
  }
  const auto files = std::ranges::count_if(
      fs::recursive_directory_iterator(restored / "files", fs::directory_options::skip_permission_denied),
      [](const auto& entry) { return !entry.is_symlink() && entry.is_regular_file(); });
  return Object{{"files", files}, {"tables", tables.size()}};
}

/// Sends the snapshot's files as a tar.
Json read(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Scratch scratch(machine);
  extract(machine, arguments, scratch.path(), streams.cancelled);
  run_or_throw("pack the copy", {{"tar", "--create", "--directory", scratch.path() / "site/files", "."}},
               {.output = streams.output, .cancelled = streams.cancelled});
  return nullptr;
}

/// Gives the keys of the SSH server at {host} and {port}, a line for each.
Json host_keys(const Machine& /*machine*/, const Object& arguments, const Streams& streams) {
  require_program("ssh-keyscan", "openssh-client");
  std::string keys;
  run_command({{"ssh-keyscan", "-T", "10", "-p", text_of(at(arguments, "port")), "--",
                text_of(at(arguments, "host"))}},
              {.output = append_to(keys, 65536), .cancelled = streams.cancelled});
  return Json(keys);
}

}  // namespace

void add_offsite_actions(Actions& actions) {
  actions["offsite.test"] = test;
  actions["offsite.list"] = list;
  actions["offsite.send"] = send;
  actions["offsite.fetch"] = fetch;
  actions["offsite.forget"] = forget;
  actions["offsite.drill"] = drill;
  actions["offsite.read"] = read;
  actions["offsite.host_keys"] = host_keys;
}

}  // namespace platen::host
