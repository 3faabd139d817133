// The machine's side of the file actions: it starts the worker of files/ in the site's sandbox, and holds on
// to what changes have displaced, out of the site's reach.
#include "host/files.h"

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <set>

#include "base/descriptor.h"
#include "base/pattern.h"
#include "host/actions.h"
#include "host/files/paths.h"
#include "host/host.h"
#include "host/page_cache.h"
#include "host/sandbox.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

Path undo_of(const SiteFolder& site) {
  return site.folder / "undo";
}

/// While a change is made, its keep lies among the site's files, so that a rename moves anything in or out.
/// These renames name one entry of a folder that the site cannot replace, so they follow no link of its
/// making.
void withdraw_keeps(const SiteFolder& site) {
  make_folder(undo_of(site));
  for (const auto& entry : fs::directory_iterator(site.files())) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(files::keep_prefix)) continue;
    std::error_code left_there;
    fs::rename(entry.path(), undo_of(site) / name, left_there);
  }
}

/// Runs the worker's {action}. One that changes files names its {keep}.
Json relay(const Machine& machine, const Object& arguments, const Streams& streams) {
  static const Pattern token(R"([\w-]+)");
  const SiteFolder site(machine, arguments);
  const auto work = [&] {
    return call_worker(Sandbox::of_site(machine, site), text_of(at(arguments, "action")), arguments, streams);
  };
  if (!arguments.contains("keep")) return work();
  if (!token.matches(text_of(at(arguments, "keep")))) {
    throw Error(400, "The request to the host has a malformed keep.");
  }

  const Descriptor lock = lock_file(site.folder / "files.lock", LOCK_EX);
  const std::string name = files::keep_of(arguments);
  std::error_code none_yet;
  fs::rename(undo_of(site) / name, site.files() / name, none_yet);
  try {
    Json result = at(arguments, "action") == "apply" ? emptying_page_cache(site, work) : work();
    withdraw_keeps(site);
    return result;
  } catch (const Error&) {
    withdraw_keeps(site);
    if (is_true(at(arguments, "isNew"))) remove_tree(undo_of(site) / name);
    throw;
  }
}

/// Removes every keep but {keeps}, newest first; and those past {maxBytes} in all, except for the first
/// {spared}. Uploads that have stood unfinished for a day go too.
Json prune(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const SiteFolder site(machine, arguments);
  const Descriptor lock = lock_file(site.folder / "files.lock", LOCK_EX);
  withdraw_keeps(site);
  std::set<Path> kept;
  std::int64_t bytes = 0;
  for (const auto& keep : texts_of(at(arguments, "keeps"))) {
    const Path folder = undo_of(site) / files::keep_of({{"keep", keep}});
    if (fs::exists(fs::symlink_status(folder))) bytes += tree_bytes(folder);
    if (bytes > integer_of(at(arguments, "maxBytes")) &&
        std::ssize(kept) >= integer_of(at(arguments, "spared"))) {
      break;
    }
    kept.insert(folder);
  }
  for (const auto& entry : fs::directory_iterator(undo_of(site))) {
    if (!kept.contains(entry.path())) remove_tree(entry.path());
  }
  run_command({{"find", site.files(), site.tmp(), "-maxdepth", "1", "-type", "f", "-name", ".platen-upload-*",
                "-mtime", "+0", "-delete"}},
              {});
  return nullptr;
}

/// Gives {path}, and all below it, to the site's user.
Json reassign(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  const std::string path = "./" + files::checked_path(text_of(at(arguments, "path")));
  const std::string owner =
      is_root() ? fmt::format("{0}:{0}", site.user) : fmt::format("{}:{}", getuid(), getgid());
  const auto in_site = [&](const Strings& words) {
    return Sandbox::caretaker().share(site.files(), site_root).with({"--chdir", site_root}).command({words});
  };
  if (run_command(in_site({"ls", "-d", path}), {}) != 0) throw files::missing(path.substr(2));
  run_or_throw("change the files' owner", in_site({"chown", "-hR", owner, path}),
               {.cancelled = streams.cancelled});
  return nullptr;
}

}  // namespace

Json call_worker(Sandbox sandbox, const std::string& action, const Object& arguments,
                 const Streams& streams) {
  // After an upgrade this is the new program.
  sandbox.show(replace_all(fs::read_symlink(own_program()), " (deleted)", ""), "/opt/platen-files");
  return Host(sandbox.command({{"/opt/platen-files", "host", "--files"}})).call(action, arguments, streams);
}

void add_file_actions(Actions& actions) {
  actions["files.relay"] = relay;
  actions["files.prune"] = prune;
  actions["files.reassign"] = reassign;
}

}  // namespace platen::host
