// Taking, exporting and deleting backups. Each action takes {repository}, and most take {backup}: an id.
#include <fcntl.h>

#include <algorithm>

#include "base/files.h"
#include "host/actions.h"
#include "host/database.h"
#include "host/repository.h"
#include "host/scratch.h"

namespace platen::host {
namespace {

using Use = Repository::Use;

bool is_of(const Json& snapshot, const Json& backup_id) {
  return contains(texts_of(at(snapshot, "tags")), Repository::tag_of(backup_id));
}

/// Backs up the site and its {database}, with {manifest}. Gives {sizeBytes, addedBytes, skipped}, the last
/// being restic's words about files that went while it read them.
Json take(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  const Repository repository(machine, arguments, Use::write);
  const Scratch scratch(machine);
  const std::string database = text_of(at(arguments, "database"));
  const auto size = tree_bytes(site.files()) + tree_bytes(machine.home_of("mariadb") / "data" / database);
  require_space(machine.backups(), size * 3 / 2, "a backup");
  if (!repository.exists()) repository.create(streams.cancelled);

  // The database first, so that every file it names is there when the files are read.
  const Descriptor dumped(scratch.path() / "db.sql", O_WRONLY | O_CREAT);
  dump_database(
      machine, site, database,
      {.output = [&](std::string_view piece) { dumped.write_all(piece); }, .cancelled = streams.cancelled});
  write_file(scratch.path() / "manifest.json", dump_indented(at(arguments, "manifest")) + "\n");
  make_folder(scratch.path() / "files");

  const Command command = repository.restic(
      {"backup", "--json", "--quiet", "--host=platen", "--tag=" + Repository::tag_of(at(arguments, "backup")),
       "--exclude=/site/files/.platen-*", "/site"},
      Sandbox::caretaker().show(scratch.path(), "/site").show(site.files(), "/site/files"));
  std::string output;
  std::string skipped;
  try {
    run_or_throw("write the backup", command,
                 {.output = append_to(output, megabyte), .cancelled = streams.cancelled});
  } catch (const Error& error) {
    // restic then has written the snapshot, and says so in its summary.
    if (!contains(output, R"("summary")")) throw;
    skipped = text_of(at(error.details(), "output"));
  }
  const Json summary = parse_json(split(output, "\n").back());
  return Object{{"sizeBytes", at(summary, "total_bytes_processed")},
                {"addedBytes", at(summary, "data_added")},
                {"skipped", skipped}};
}

/// Gives {sizeBytes} if the backup's snapshot was written, and otherwise null.
Json find(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Repository repository(machine, arguments, Use::write);  // Which waits for one that is being written.
  for (const Json& snapshot : repository.snapshots(streams.cancelled)) {
    if (!is_of(snapshot, at(arguments, "backup"))) continue;
    const Json sizes = parse_json(
        output_of("measure the backup", repository.restic({"stats", "--json", text_of(at(snapshot, "id"))})));
    return Object{{"sizeBytes", at(sizes, "total_size")}};
  }
  return nullptr;
}

/// Deletes {backups}, and frees the space that only they took.
Json forget(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Repository repository(machine, arguments, Use::write);
  const Array snapshots = repository.snapshots(streams.cancelled);
  Strings doomed;
  for (const Json& snapshot : snapshots) {
    const auto is_this = [&](const Json& id) { return is_of(snapshot, id); };
    if (std::ranges::any_of(items_of(at(arguments, "backups")), is_this)) {
      doomed.push_back(text_of(at(snapshot, "id")));
    }
  }
  if (doomed.size() == snapshots.size()) {
    repository.destroy();
  } else if (!doomed.empty()) {
    run_or_throw("delete the backup", repository.restic(united({"forget", "--quiet", "--prune"}, doomed)));
  }
  return nullptr;
}

/// Sends {part} of the backup, of {sizeBytes}: "files" as tar.gz, "database" as sql.gz, or "both" in a tar.
Json send(const Machine& machine, const Object& arguments, const Streams& streams) {
  const std::string part = text_of(at(arguments, "part"));
  const Scratch scratch(machine);
  require_space(scratch.path(), integer_of(at(arguments, "sizeBytes")).value_or(0) * 2,
                "a download of this backup");
  Repository(machine, arguments, Use::read)
      .extract(at(arguments, "backup"), part, scratch.path(), streams.cancelled);

  const std::string pack_files =
      "tar --create --gzip --owner=0 --group=0 --numeric-owner --directory=files .";
  const std::string both = pack_files +
                           " >files.tar.gz && gzip db.sql && set -- db.sql.gz files.tar.gz manifest.json && "
                           R"(sha256sum "$@" >sha256sums && tar --create "$@" sha256sums)";
  const std::string script = part == "files"      ? pack_files
                             : part == "database" ? "gzip --stdout db.sql"
                                                  : both;
  run_or_throw("pack the backup",
               Sandbox::caretaker()
                   .share(scratch.path() / "site", "/site")
                   .with({"--chdir", "/site"})
                   .command({{"sh", "-c", script}}),
               streams);
  return nullptr;
}

}  // namespace

void add_backup_actions(Actions& actions) {
  actions["backup.take"] = take;
  actions["backup.find"] = find;
  actions["backup.forget"] = forget;
  actions["backup.send"] = send;
}

}  // namespace platen::host
