// Taking, exporting and deleting backups. Each action takes {repository}, and most take {backup}: an id.

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "host/actions.h"
#include "host/database.h"
#include "host/repository.h"
#include "host/scratch.h"

namespace platen::host {
namespace {

using Use = Repository::Use;

/// Of the files that restic says it could not read, those that have not just gone meanwhile.
Strings unreadable_in(const std::string& errors, const Path& files) {
  constexpr std::string_view inside = "/site/files/";
  Strings paths;
  for (const auto& line : split(errors, "\n")) {
    const std::string item = text_of(at(try_parse_json(line).value_or(nullptr), "item"));
    if (item.empty()) continue;
    if (!item.starts_with(inside))
      throw Error(500, fmt::format("Cannot read {} for the backup.", shorten(item, 200)));
    std::error_code why;
    const std::string path = item.substr(inside.size());
    if (std::filesystem::symlink_status(files / path, why).type() != std::filesystem::file_type::not_found)
      paths.push_back(shorten(path, 200));
  }
  return paths;
}

/// Writes the snapshot of {backup}: what `scratch` holds, `files`, and {manifest}. Gives {sizeBytes,
/// addedBytes, unreadable}, the last being the paths that are not in it.
Json write_snapshot(const Repository& repository, const Path& scratch, const Path& files,
                    const Object& arguments, const Cancelled& cancelled) {
  if (!repository.exists()) repository.create(cancelled);
  write_file(scratch / "manifest.json", dump_indented(at(arguments, "manifest")) + "\n");
  make_folder(scratch / "files");

  const Command command = repository.restic(
      {"backup", "--json", "--quiet", "--host=platen", "--tag=" + Repository::tag_of(at(arguments, "backup")),
       "--tag=of-" + text_of(at(arguments, "manifest", "slug")), "--exclude=/site/files/.platen-*", "/site"},
      Sandbox::caretaker().show(scratch, "/site").show(files, "/site/files"));
  std::string output;
  std::string errors;
  try {
    run_or_throw("write the backup", command,
                 {.output = append_to(output, megabyte),
                  .errors = append_to(errors, 16 * megabyte),
                  .cancelled = cancelled});
  } catch (const Error&) {
    // restic then has written the snapshot, and says so in its summary.
    if (!contains(output, R"("summary")")) throw;
  }
  const Json summary = parse_json(split(output, "\n").back());
  return Object{{"sizeBytes", at(summary, "total_bytes_processed")},
                {"addedBytes", at(summary, "data_added")},
                {"unreadable", array_of(unreadable_in(errors, files))}};
}

/// Backs up the site and its {database}.
Json take(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  const Repository repository(machine, arguments, Use::add);
  const Scratch scratch(machine);
  const std::string database = text_of(at(arguments, "database"));
  const auto size = tree_bytes(site.files()) + database_bytes(machine, database);
  require_space(machine.backups(), size * 3 / 2, "a backup");

  // The database first, so that every file it names is there when the files are read.
  dump_database(machine, site, database, scratch.path() / "db.sql", streams.cancelled);
  return write_snapshot(repository, scratch.path(), site.files(), arguments, streams.cancelled);
}

/// Backs up the files of the tar that is its input.
Json take_input(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Repository repository(machine, arguments, Use::add);
  const Scratch scratch(machine);
  const Path files = scratch.path() / "files";
  make_folder(files);
  run_or_throw("gather the backup", {{"tar", "--extract", "--directory", files}},
               {.input = streams.input, .cancelled = streams.cancelled});
  return write_snapshot(repository, scratch.path(), files, arguments, streams.cancelled);
}

/// Sends all of the backup as a tar, for another server.
Json pour(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Scratch scratch(machine);
  require_space(scratch.path(), integer_of(at(arguments, "sizeBytes")).value_or(0), "sending this backup");
  Repository(machine, arguments, Use::read)
      .extract(at(arguments, "backup"), "both", scratch.path(), streams.cancelled);
  run_or_throw(
      "pack the backup",
      Sandbox::caretaker()
          .show(scratch.path(), "/from")
          .command({{"tar", "--create", "--format=posix", "--numeric-owner", "--directory=/from", "site"}}),
      streams);
  return nullptr;
}

/// Keeps such a tar as the same backup here.
Json take_poured(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Repository repository(machine, arguments, Use::add);
  const Scratch scratch(machine);
  require_space(scratch.path(), integer_of(at(arguments, "sizeBytes")).value_or(0) * 2, "the backup");
  unpack_poured(scratch.path(), streams);
  const Path site = scratch.path() / "site";
  if (!repository.snapshot_of(at(arguments, "backup"), streams.cancelled).is_null()) return nullptr;
  Object described = arguments;
  described["manifest"] = parse_json(read_file(site / "manifest.json", megabyte));
  return write_snapshot(repository, site, site / "files", described, streams.cancelled);
}

/// Gives {sizeBytes} if the backup's snapshot was written, and otherwise null.
Json find(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Repository repository(machine, arguments, Use::add);  // Which waits for one that is being written.
  const Json snapshot = repository.snapshot_of(at(arguments, "backup"), streams.cancelled);
  if (snapshot.is_null()) return nullptr;
  const Json sizes = parse_json(
      output_of("measure the backup", repository.restic({"stats", "--json", text_of(at(snapshot, "id"))})));
  return Object{{"sizeBytes", at(sizes, "total_size")}};
}

/// Deletes {backups}, and frees the space that only they took; or, while the repository is being read, leaves
/// that to the next time.
Json forget(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Repository repository(machine, arguments, Use::erase);
  const Array snapshots = repository.snapshots(streams.cancelled);
  Strings doomed;
  for (const Json& snapshot : snapshots) {
    const auto is_this = [&](const Json& id) { return Repository::is_of(snapshot, id); };
    if (std::ranges::any_of(items_of(at(arguments, "backups")), is_this)) {
      doomed.push_back(text_of(at(snapshot, "id")));
    }
  }
  if (doomed.size() == snapshots.size() && repository.is_alone()) {
    repository.destroy();
  } else if (!doomed.empty()) {
    if (repository.is_alone()) doomed.emplace_back("--prune");
    run_or_throw("delete the backup", repository.restic(united({"forget", "--quiet"}, doomed)));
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
  actions["backup.take_input"] = take_input;
  actions["backup.find"] = find;
  actions["backup.forget"] = forget;
  actions["backup.send"] = send;
  actions["backup.pour"] = pour;
  actions["backup.take_poured"] = take_poured;
}

}  // namespace platen::host
