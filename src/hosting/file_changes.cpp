#include "hosting/file_changes.h"

#include <fmt/format.h>

#include "changes/diff.h"
#include "hosting/runtime.h"

namespace platen::hosting {
namespace {

using store::number_in;
using store::text_in;

/// These can be undone however large they are.
constexpr int newest_always_kept = 20;

store::Leases::Held lock_files(const Platform& platform, const Site& site) {
  auto lease = platform.journal.leases().take(fmt::format("files of {}", site.id), std::chrono::seconds(30));
  if (!lease) {
    throw Error(409, fmt::format("Another change to the files of {} is under way.", site.slug),
                "Try again soon.");
  }
  return lease;
}

bool can_diff(const std::string& bytes) {
  return bytes.size() <= megabyte && is_text(bytes);
}

Array diff_of_save(const Json& plan, const std::string& before, const std::string& after) {
  // The host sends no earlier content of a large file.
  const bool is_known = !before.empty() || is_blank(at(at(plan, "steps").at(0), "before"));
  if (!is_known || !can_diff(before) || !can_diff(after)) return {};
  return Array(1, Object{{"path", at(plan, "entry")}, {"patch", changes::patch_of(before, after)}});
}

struct Planned {
  Json plan;
  std::string keep;
  Array diff;
  std::optional<std::int64_t> undoes;
};

/// Records and applies a plan. Gives {entry, changeId}.
Object carry_out(const Platform& platform, const Site& site, const changes::Entry& entry,
                 const Planned& planned) {
  const auto id = platform.journal.add(entry, [&](std::int64_t change_id) {
    platform.database.run("INSERT INTO file_changes VALUES ($1, $2, 'unknown', $3, $4, $5, $6)",
                          {change_id, planned.undoes, planned.keep, text_of(at(planned.plan, "what")),
                           dump(at(planned.plan, "steps")), dump(planned.diff)});
  });
  Object done;
  try {
    Object arguments = pick(planned.plan.as_object(), {"steps", "entry"});
    arguments["keep"] = planned.keep;
    const Json made = read_files(platform, site, "apply", arguments);
    if (!made.is_null()) done["entry"] = made;
  } catch (const Error& error) {
    // After a refusal the host has put everything back. After its own end, nobody knows.
    if (error.status() < 500) platform.database.run("DELETE FROM changes WHERE id = $1", {id});
    throw;
  }
  platform.database.run("UPDATE file_changes SET outcome = 'written' WHERE change_id = $1", {id});
  done["changeId"] = id;
  return done;
}

std::optional<std::int64_t> undone_by(const Platform& platform, std::int64_t change_id) {
  for (const auto& row : platform.database.run(
           "SELECT change_id FROM file_changes WHERE undoes = $1 AND outcome = 'written'", {change_id})) {
    if (!undone_by(platform, number_in(row, "change_id"))) return number_in(row, "change_id");
  }
  return std::nullopt;
}

Json run_archive_job(const Platform& platform, jobs::Run& run) {
  const Site site = platform.records.get(run.job().site_id);
  const std::string action = split(run.job().type, ".").back();
  run.step(run.job().summary + ".");
  return change_files(platform, site,
                      {.action = action,
                       .arguments = run.job().parameters,
                       .actor = run.job().created_by,
                       .cancelled = run.cancelled()});
}

}  // namespace

Json read_files(const Platform& platform, const Site& site, const std::string& action, Object arguments,
                const Streams& streams) {
  arguments["action"] = action;
  assign(arguments, site.on_host());
  return platform.on(site).call("files.relay", arguments, streams);
}

Object change_files(const Platform& platform, const Site& site, const FileRequest& request) {
  const auto lease = lock_files(platform, site);
  Planned planned{.keep = random_uuid()};
  Object arguments = request.arguments;
  assign(arguments, {{"keep", planned.keep}, {"isNew", true}});
  std::string before;
  planned.plan = read_files(platform, site, request.action, arguments,
                            {.input = pieces_of(request.content),
                             .output = append_to(before, 2 * megabyte),
                             .cancelled = request.cancelled});

  Object answer = members_of(at(planned.plan, "answer"));
  if (is_blank(at(planned.plan, "steps"))) return answer;
  if (request.action == "save") planned.diff = diff_of_save(planned.plan, before, request.content);
  assign(answer, carry_out(platform, site,
                           {.site_id = site.id, .actor = request.actor, .ability = "files." + request.action},
                           planned));
  return answer;
}

std::optional<FileChange> find_file_change(const Platform& platform, std::int64_t change_id) {
  const auto rows = platform.database.run("SELECT * FROM file_changes WHERE change_id = $1", {change_id});
  if (rows.empty()) return std::nullopt;
  const store::Row& row = rows.front();
  return FileChange{change_id,
                    text_in(row, "outcome"),
                    text_in(row, "keep"),
                    text_in(row, "what"),
                    items_of(parse_json(text_in(row, "steps"))),
                    items_of(parse_json(text_in(row, "diff"))),
                    undone_by(platform, change_id)};
}

Object describe_file_change(const changes::Entry& entry, const FileChange& change, bool with_diff) {
  Object row{{"id", entry.id},
             {"time", format_time(entry.made_at)},
             {"by", entry.actor},
             {"ability", entry.ability},
             {"what", change.what}};
  if (change.outcome != "written") row["outcome"] = change.outcome;
  if (change.undone_by) row["undone_by"] = *change.undone_by;
  if (with_diff) row["diff"] = change.diff;
  return row;
}

std::int64_t undo_file_change(const Platform& platform, const Site& site, std::int64_t change_id,
                              const std::string& actor, bool force) {
  const auto lease = lock_files(platform, site);
  const FileChange change = find_file_change(platform, change_id).value();
  if (change.undone_by) {
    throw Error(409,
                fmt::format("Change {} has been undone already, by change {}.", change_id, *change.undone_by),
                "Undo that one to have it back.");
  }
  const std::string what = fmt::format("undo change {}: {}", change_id, shorten(change.what, 300));
  const Json plan =
      read_files(platform, site, "undo",
                 {{"keep", change.keep}, {"steps", change.steps}, {"force", force}, {"what", what}});
  if (is_blank(at(plan, "steps"))) {
    throw Error(409, fmt::format("The files are already as they were before change {}.", change_id));
  }
  const changes::Entry entry{.site_id = site.id, .actor = actor, .ability = "files.undo"};
  return at(carry_out(platform, site, entry, {.plan = plan, .keep = change.keep, .undoes = change_id}),
            "changeId")
      .as_int64();
}

void prune_file_changes(const Platform& platform, const Site& site) {
  const auto lease = lock_files(platform, site);
  Array keeps;
  for (const auto& row :
       platform.database.run("SELECT keep FROM file_changes JOIN changes ON id = change_id "
                             "WHERE site_id = $1 AND made_at >= $2 GROUP BY keep ORDER BY max(id) DESC",
                             {site.id, now() - millis(std::chrono::days(platform.settings.journal_days))})) {
    keeps.push_back(at(row, "keep"));
  }
  const auto max_bytes = platform.settings.journal_megabytes * static_cast<std::int64_t>(megabyte);
  platform.on(site).call(
      "files.prune",
      site.on_host({{"keeps", keeps}, {"maxBytes", max_bytes}, {"spared", newest_always_kept}}));
}

void add_file_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back({.name = "files.extract",
                   .label = "Unpack a zip",
                   .description = "Unpacks a zip among a site's files.",
                   .work = bound(platform, run_archive_job),
                   .heavy = true});
  types.push_back({.name = "files.compress",
                   .label = "Make a zip",
                   .description = "Packs some of a site's files.",
                   .work = bound(platform, run_archive_job),
                   .heavy = true});
}

}  // namespace platen::hosting
