// Closing a site for an update, and the point that it can be taken back to: its database, and all of its
// files but the uploads. That takes seconds where restoring a backup of a large site takes many minutes.
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/pattern.h"
#include "host/actions.h"
#include "host/checks.h"
#include "host/database.h"
#include "host/logs.h"
#include "host/page_cache.h"
#include "host/sandbox.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto time_to_drain = 60s;

Path flag_of(const SiteFolder& site) {
  return site.etc() / "updating";
}
Path point_of(const SiteFolder& site) {
  return site.folder / "before-update";
}

void mirror(const Path& from, const Path& to, const Cancelled& cancelled) {
  // A file of a new release can have the size and the time of the old one.
  run_or_throw("copy the site's code",
               Sandbox::caretaker()
                   .show(from, "/from")
                   .share(to, "/to")
                   .command({{"rsync", "--archive", "--checksum", "--delete", "--numeric-ids",
                              "--exclude=/wp-content/uploads", "--exclude=/.platen-*", "/from/", "/to/"}}),
               {.cancelled = cancelled});
  run_or_throw("write the files to the disk", {{"sync", "--file-system", to}});
}

/// Turns away all but requests with {token}, and waits for those that are running.
Json close(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  write_file(flag_of(site), text_of(at(arguments, "token")), 0600, site.user);
  const auto is_drained = [&] {
    if (streams.cancelled()) throw Interrupted();
    return static_cast<bool>(lock_file(site.etc() / "requests.lock", LOCK_EX | LOCK_NB));
  };
  if (within(time_to_drain, is_drained)) return nullptr;
  throw Error(409,
              fmt::format("A request to the site was still running after {} s, so nothing was changed.",
                          time_to_drain.count()),
              "Try again later, or restart the site first.");
}

Json is_closed(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  return fs::exists(flag_of(SiteFolder(machine, arguments)));
}

/// Keeps the point, with {database}.
Json save(const Machine& machine, const Object& arguments, const Streams& streams) {
  require_program("rsync", "rsync");
  const SiteFolder site(machine, arguments);
  const std::string database = text_of(at(arguments, "database"));
  // Room for the dump and the database that it is loaded into, and for the code and its new release.
  const auto code = tree_bytes(site.files()) - tree_bytes(site.files() / "wp-content/uploads");
  require_space(site.folder, 2 * (std::max<std::int64_t>(code, 0) + database_bytes(machine, database)),
                "an update that can be taken back");
  remove_tree(point_of(site));
  make_folder(point_of(site) / "files");
  dump_database(machine, site, database, point_of(site) / "db.sql", streams.cancelled);
  mirror(site.files(), point_of(site) / "files", streams.cancelled);
  return nullptr;
}

/// Puts the point's files back, and loads its SQL into the empty {database}. It can be run again.
Json go_back(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  mirror(point_of(site) / "files", site.files(), {});
  load_database(machine, site, text_of(at(arguments, "database")),
                {.input = file_source(point_of(site) / "db.sql")});
  return nullptr;
}

/// Lets visitors in, after which there is no going back.
Json open(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  empty_page_cache(site);
  fs::remove(flag_of(site));
  remove_tree(point_of(site));
  return nullptr;
}

/// Gives the fatal errors in PHP's log between the marks {from} and {to}, once the latter has arrived.
Json fatal_errors(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  static const Pattern fatal("(PHP (?:Fatal|Parse) error: .*|exited on signal .*?\\))");
  const SiteFolder site(machine, arguments);
  Strings lines;
  const auto mark = [&](const char* name) {
    return std::ranges::find_if(
        lines, [&](const std::string& line) { return contains(line, text_of(at(arguments, name))); });
  };
  within(5s, [&] {
    lines = last_lines(php_logs(machine, site), 5000);
    return mark("to") != lines.end();
  });
  Strings errors;
  const auto last = mark("to");
  for (auto line = mark("from") == lines.end() ? last : mark("from"); line < last; ++line) {
    if (const auto error = fatal.find(valid_utf8(*line))) errors = united(errors, {shorten(*error, 1000)});
  }
  return array_of(errors);
}

}  // namespace

void add_update_actions(Actions& actions) {
  actions["update.close"] = close;
  actions["update.is_closed"] = is_closed;
  actions["update.save"] = save;
  actions["update.go_back"] = go_back;
  actions["update.open"] = open;
  actions["update.fatal_errors"] = fatal_errors;
}

}  // namespace platen::host
