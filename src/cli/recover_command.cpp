// `platen recover`: a panel and its sites, from a destination and its passphrase.
#include <fmt/format.h>
#include <sys/file.h>

#include "base/descriptor.h"
#include "base/files.h"
#include "cli/commands.h"
#include "cli/job_process.h"
#include "cli/panel_calls.h"
#include "cli/terminal.h"
#include "host/machine.h"
#include "hosting/offsite/providers.h"
#include "hosting/offsite/recovery.h"
#include "panel/job_view.h"

namespace platen::cli {
namespace {

namespace fs = std::filesystem;

Object read_destination(App& app, const std::string& file) {
  const auto given = try_parse_json(without_bom(read_file(file, megabyte)));
  if (!given || !given->is_object()) {
    throw Error(400, fmt::format("{} is not a JSON object.", file),
                "It needs provider, config and secrets, as when the destination was added.");
  }
  Object definition = given->get_object();
  hosting::check_storage(app.settings, app.servers.own_host(), definition);
  if (is_blank(at(definition, "cryptPassword"))) {
    definition["cryptPassword"] = trim(ask("The destination's passphrase: ", true), "\r\n");
  }
  if (is_blank(at(definition, "cryptPassword"))) {
    throw Error(400, "The passphrase is empty.", "Type it, or give it on standard input.");
  }
  return definition;
}

/// Leaves the panel's files in `draft`, ready to be moved. Returns the sites that are lost, or nothing if an
/// earlier recovery has only to be finished.
std::optional<Strings> prepare(const fs::path& folder, const fs::path& draft, const Arguments& arguments) {
  if (!load_settings(folder / "platen.toml").database_url.empty()) {
    throw Error(409, "A recovery fills a store in the data folder, and database.url is set.",
                "Recover without it, and then run `platen database move`.");
  }
  App app(folder);
  if (!hosting::queue_recoveries(app.platform).empty()) return std::nullopt;
  if (app.database.number("SELECT (SELECT count(*) FROM sites) + (SELECT count(*) FROM keys) + (SELECT "
                          "count(*) FROM destinations)") != 0) {
    throw Error(409, fmt::format("{} holds a panel already.", app.folder.string()),
                "Recover into an empty folder, with --data.");
  }
  if (!lock_file(app.folder / "jobs.lock", LOCK_EX | LOCK_NB)) {
    throw Error(409, "Another Platen is running on this data folder.", "Stop it first.");
  }
  const Object definition = read_destination(app, arguments.name);

  say("Fetching the panel's newest backup.");
  host::remove_tree(draft);
  make_private_folder(draft);
  const Json snapshots = hosting::fetch_panel(app.platform, definition, draft);
  // Settings that were written for this machine stand.
  if (fs::exists(folder / "platen.toml")) fs::remove(draft / "platen.toml");
  // That database may be lost too, or in use.
  remove_section(draft / "platen.toml", "database");
  return hosting::adopt_store(App(draft).platform, definition, snapshots);
}

}  // namespace

int recover(const fs::path& folder, const Arguments& arguments) {
  const fs::path draft = folder / "recovering";
  const auto lost = prepare(folder, draft, arguments);
  // The store goes last, so that a folder which has it has the rest.
  for (const char* name : {"secret.key", "platen.toml", "platen.db"}) {
    if (!lost || !fs::exists(draft / name)) continue;

    fs::rename(draft / name, folder / name);
  }
  host::remove_tree(draft);

  App app(folder);
  const gate::Caller caller = owner(app, arguments);
  const auto queued = hosting::queue_recoveries(app.platform);
  const JobProcess job_process(app);
  Array sites;
  std::vector<Strings> rows{{"SITE", "ADDRESS", "AS OF"}};
  bool is_whole = true;
  for (const jobs::Job& one : queued) {
    say(fmt::format("Bringing back {}.", one.site_slug));
    Json job = panel::describe_job(app.panel, caller, one);
    const bool is_back = follow(app, caller, job);
    is_whole = is_whole && is_back;
    sites.emplace_back(pick(job.as_object(), {"siteSlug", "status", "error", "result"}));
    rows.push_back({one.site_slug, text_of(at(job, "result", "url")),
                    is_back ? format_time(at(job, "result", "backupCreatedAt").as_int64()) : "failed"});
  }

  if (arguments.json) {
    print_json(Object{{"sites", sites}, {"withoutCopy", array_of(lost.value_or(Strings()))}});
  } else {
    print_table(rows);
  }
  if (lost && !lost->empty()) say(fmt::format("The destination has no copy of: {}.", join(*lost, ", ")));
  say(is_whole ? "The panel is back. Run `platen serve`, and point DNS at this machine."
               : "Not every site is back. Mend the cause, and run this command again.");
  return is_whole ? 0 : 1;
}

}  // namespace platen::cli
