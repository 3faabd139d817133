// Moving a site. It is copied while it runs, and then frozen while what has changed since is copied. The old
// server alone decides the outcome: it has either the file `moved`, and forwards, or the site.

#include <fmt/format.h>
#include <sys/file.h>

#include <map>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/files.h"
#include "base/secrets.h"
#include "host/actions.h"
#include "host/database.h"
#include "host/page_cache.h"
#include "host/sandbox.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// A site thaws by itself after this, so one that Platen cannot reach does not stay closed.
constexpr auto freeze_length = 25s;
constexpr auto time_to_drain = 15s;

Command among_files(const SiteFolder& site, const Strings& words) {
  make_folder(site.folder / "undo");
  return Sandbox::caretaker()
      .share(site.files(), "/site/html")
      .share(site.folder / "undo", "/site/undo")
      .with({"--chdir", "/site"})
      .command({words});
}

/// By path: its kind, and then what any change to it alters.
using Listing = std::map<std::string, std::string>;

Listing listing_in(std::string_view text) {
  Listing listing;
  for (std::size_t end = 0; (end = text.find('\0')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    const auto tab = text.find('\t');
    listing.emplace(text.substr(tab + 1, end - tab - 1), text.substr(0, tab));
  }
  return listing;
}

/// Finds what move.pack is to send: all, or with {sinceLast} what has changed. Gives {removed}: the paths
/// that must go first, each ended by a null, in base64.
Json find_changes(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  const Path last_file = site.folder / "move-listing";
  const Listing last =
      is_true(at(arguments, "sinceLast")) ? listing_in(read_file(last_file, 1024 * megabyte)) : Listing();
  // A file can change again within one tick of the clock, so a fresh one is marked to be sent once more.
  std::string text;
  run_or_throw("list the site's files",
               among_files(site, {"find", "html", "undo", "-ignore_readdir_race", "!", "-type", "s",
                                  "-printf", "%y %i %s %C@", "(", "-newerct", "1 second ago", "-printf",
                                  " " + random_uuid(), "-o", "-true", ")", "-printf", R"(\t%p\0)"}),
               {.output = append_to(text, 1024 * megabyte), .cancelled = streams.cancelled});
  const Listing present = listing_in(text);
  std::string changed;
  for (const auto& [path, state] : present) {
    if (!last.contains(path) || last.at(path) != state) changed += path + '\0';
  }
  std::string removed;
  for (const auto& [path, state] : last) {
    if (!present.contains(path) || present.at(path).front() != state.front()) removed += path + '\0';
  }
  write_file(site.folder / "move-changes", changed);
  write_file(last_file, text);
  return Object{{"removed", to_base64(removed)}};
}

/// Sends those files as a tar. Unless it {isLast}, they may change or go meanwhile.
Json pack(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  const std::string script =
      is_true(at(arguments, "isLast")) ? R"("$@")" : R"("$@" --ignore-failed-read || [ $? = 1 ])";
  run_or_throw("read the site's files",
               among_files(site, {"sh", "-c", script, "sh", "tar", "--create", "--format=posix",
                                  "--numeric-owner", "--hard-dereference", "--no-recursion", "--null",
                                  "--verbatim-files-from", "--owner=" + std::to_string(site.user),
                                  "--group=" + std::to_string(site.user), "--files-from=-"}),
               {.input = file_source(site.folder / "move-changes"),
                .output = streams.output,
                .cancelled = streams.cancelled});
  return nullptr;
}

/// Removes {removed}, and unpacks its input.
Json unpack(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  run_or_throw("remove files", among_files(site, {"xargs", "--null", "--no-run-if-empty", "rm", "-rf", "--"}),
               {.input = source_of(from_base64(text_of(at(arguments, "removed"))).value())});
  run_or_throw("write the site's files",
               among_files(site, {"tar", "--extract", "--numeric-owner", "--same-permissions",
                                  "--ignore-zeros", is_root() ? "--same-owner" : "--no-same-owner"}),
               {.input = streams.input, .cancelled = streams.cancelled});
  run_or_throw("write the files to the disk", {{"sync", "--file-system", site.folder}});
  empty_page_cache(site);
  return nullptr;
}

Json fingerprint(const Machine& machine, const Object& arguments, const Streams& streams) {
  return fingerprint_tables(machine, SiteFolder(machine, arguments), text_of(at(arguments, "database")),
                            streams.cancelled);
}

/// Sends {database} as SQL, without the tables {unchanged}.
Json dump_tables(const Machine& machine, const Object& arguments, const Streams& streams) {
  dump_database(machine, SiteFolder(machine, arguments), text_of(at(arguments, "database")),
                texts_of(at(arguments, "unchanged")),
                {.output = streams.output, .cancelled = streams.cancelled});
  return nullptr;
}

/// Drops the tables {gone}, and loads its input.
Json load_tables(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  const std::string database = text_of(at(arguments, "database"));
  drop_tables(machine, site, database, texts_of(at(arguments, "gone")));
  load_database(machine, site, database, {.input = streams.input, .cancelled = streams.cancelled});
  return nullptr;
}

/// Gives {bytes} of the site and its {database}.
Json measure(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  return tree_bytes(site.files()) + tree_bytes(site.folder / "undo") +
         database_bytes(machine, text_of(at(arguments, "database")));
}

Json require_room(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  require_space(machine.sites(), integer_of(at(arguments, "bytes")).value(), "the move");
  return nullptr;
}

/// Throws unless this machine reaches the {ports} of {address}.
Json require_way(const Machine& /*machine*/, const Object& arguments, const Streams& streams) {
  const std::string address = text_of(at(arguments, "address"));
  for (const auto& port : texts_of(at(arguments, "ports"))) {
    const std::string peer = fmt::format("TCP:{}:{},connect-timeout=5",
                                         contains(address, ":") ? "[" + address + "]" : address, port);
    if (run_command({{"socat", "-u", "/dev/null", peer}}, {.cancelled = streams.cancelled}) == 0) continue;
    throw Error(502,
                fmt::format("The old server cannot reach {}, port {}, so it could not forward visitors.",
                            address, port),
                "Check the new server's publicIp and firewall.");
  }
  return nullptr;
}

/// Held while the freeze is looked at and changed.
Descriptor lock_freeze(const SiteFolder& site) {
  return lock_file(site.folder / "move.lock", LOCK_EX);
}

void write_freeze(const SiteFolder& site, const Object& arguments) {
  Object freeze = pick(arguments, {"token", "holds"});
  freeze["until"] = now() + millis(freeze_length);
  write_file(site.etc() / "frozen", dump(freeze));
}

/// With time to spare, so that no request has found it thawed.
void require_frozen(const SiteFolder& site, const Object& arguments) {
  const Json freeze = try_parse_json(small_text(site.etc() / "frozen")).value_or(nullptr);
  if (at(freeze, "token") == at(arguments, "token") && integer_of(at(freeze, "until")) > now() + millis(3s))
    return;
  throw Error(409, "The old server opened the site again before the copy was complete.", "Move it again.");
}

/// Keeps new requests out, and waits for those that are running, or with {stops} ends them. With {holds}, new
/// ones wait in place of the maintenance page.
Json freeze(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  const Descriptor lock = lock_freeze(site);
  write_freeze(site, arguments);
  if (const Service php(machine, site.service()); is_true(at(arguments, "stops")) && php.is_running()) {
    php.stop();
    php.start();
  }
  const auto is_drained = [&] {
    if (streams.cancelled()) throw Interrupted();
    return static_cast<bool>(lock_file(site.etc() / "requests.lock", LOCK_EX | LOCK_NB));
  };
  if (!within(time_to_drain, is_drained)) {
    throw Error(409,
                fmt::format("A request to the site was still running after {} s.", time_to_drain.count()),
                R"(Try again later, or with quiesce "stop".)");
  }
  require_frozen(site, arguments);
  write_freeze(site, arguments);
  return nullptr;
}

Json stay_frozen(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  const Descriptor lock = lock_freeze(site);
  require_frozen(site, arguments);
  write_freeze(site, arguments);
  return nullptr;
}

Json commit(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  const Descriptor lock = lock_freeze(site);
  require_frozen(site, arguments);
  write_file(site.etc() / "moved", "");
  run_or_throw("write the move to the disk", {{"sync", site.etc()}});
  fs::remove(site.etc() / "frozen");
  return nullptr;
}

/// Gives whether the site has moved. If not, it is open again, and no commit that is still on its way can
/// succeed.
Json settle(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  if (!fs::exists(site.folder)) return false;
  const Descriptor lock = lock_freeze(site);
  for (const Path& file :
       {site.etc() / "frozen", site.folder / "move-listing", site.folder / "move-changes"}) {
    fs::remove(file);
  }
  return fs::exists(site.etc() / "moved");
}

}  // namespace

void add_move_actions(Actions& actions) {
  actions["move.measure"] = measure;
  actions["move.require_room"] = require_room;
  actions["move.require_way"] = require_way;
  actions["move.changes"] = find_changes;
  actions["move.pack"] = pack;
  actions["move.unpack"] = unpack;
  actions["move.fingerprint"] = fingerprint;
  actions["move.dump"] = dump_tables;
  actions["move.load"] = load_tables;
  actions["move.freeze"] = freeze;
  actions["move.stay_frozen"] = stay_frozen;
  actions["move.commit"] = commit;
  actions["move.settle"] = settle;
}

}  // namespace platen::host
