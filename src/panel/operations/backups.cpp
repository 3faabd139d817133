// Backups, which outlive their sites.
#include <fmt/format.h>

#include <ranges>

#include "hosting/backing_up.h"
#include "hosting/erasing.h"
#include "hosting/servers/applying.h"
#include "hosting/site_code.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Backup;
using Backups = std::vector<Backup>;

/// One that is being erased is as good as gone.
Backups find_backups(const Call& call, hosting::Backups::Search search) {
  if (!search.site_ids) search.site_ids = call.caller().sites;
  Backups found = call.platform().backups.list(search);
  std::erase_if(found, [](const Backup& backup) { return backup.status == "deleting"; });
  return found;
}

Backups filtered(const Call& call) {
  hosting::Backups::Search search{
      .site_slug = call.text("siteSlug"), .type = call.text("type"), .server_id = call.number("serverId")};
  if (call.input("deleted").is_bool()) search.of_deleted_site = call.flag("deleted");
  return find_backups(call, search);
}

Backup backup_with(const Call& call, std::int64_t id) {
  auto backup = call.platform().backups.find(id);
  if (backup && backup->status != "deleting" && call.reaches(backup->site_id)) return std::move(*backup);
  throw Error(404, fmt::format("There is no backup {}.", id), "GET /api/backups lists them.");
}

Backup complete_backup(const Call& call, std::int64_t id) {
  Backup backup = backup_with(call, id);
  // It holds every secret of the panel.
  if (backup.is_of_panel()) call.require(Level::full, "A backup of the panel");
  if (backup.status == "complete") return backup;
  throw Error(409, fmt::format("Backup {} is not complete: its status is {}.", backup.id, backup.status),
              "Choose another.");
}

Backup present_backup(const Call& call, std::int64_t id) {
  Backup backup = complete_backup(call, id);
  if (backup.files_present) return backup;
  throw Error(409, fmt::format("Backup {} is only off-site.", id),
              fmt::format("Fetch it first, with POST /api/backups/{}/fetch.", id));
}

/// In a lane apart from its site, which it does not occupy.
jobs::Order order_about(const Call& call, const Backup& backup, const char* type, const char* verb,
                        std::string lane) {
  jobs::Order order =
      call.order(type, fmt::format("{} backup {}", verb, backup.id), {{"backupId", backup.id}});
  order.site_id = backup.site_id;
  order.site_slug = backup.is_of_panel() ? "" : backup.site_slug;
  order.lane = std::move(lane);
  order.server_id = backup.server_id;
  order.needs_full = backup.is_of_panel();
  return order;
}

void refuse_in_use(const Backup& backup, const std::vector<jobs::Job>& active) {
  if (const auto job = hosting::job_using(backup, active)) {
    throw Error(409, fmt::format("Backup {} is in use by job #{} ({}).", backup.id, job->id, job->type),
                "Wait for that to end.")
        .with("jobId", job->id);
  }
}

std::string root_path(const Call& call, const Backup& backup) {
  const Json root = hosting::note_of(call.platform(), backup.server_id, "backupRoot");
  return fmt::format("{}/{}", root.is_null() ? "hosting/backups" : text_of(root), backup.site_id);
}

Array describe(const Call& call, const Backups& backups) {
  const auto active = call.platform().jobs.active();
  const auto destinations = hosting::destinations(call.platform());
  Array items;
  for (const Backup& backup : backups) {
    const auto job = hosting::job_using(backup, active);
    Array copies;
    for (const auto& copy : hosting::copies_of(call.platform(), backup.id)) {
      const auto destination =
          std::ranges::find(destinations, copy.destination_id, &hosting::Destination::id);
      if (destination != destinations.end()) copies.emplace_back(describe_copy(copy, backup, *destination));
    }
    items.emplace_back(Object{{"id", backup.id},
                              {"siteSlug", backup.site_slug},
                              {"serverId", backup.server_id},
                              {"type", backup.type},
                              {"status", backup.status},
                              {"sizeBytes", or_null(backup.size_bytes)},
                              {"wpVersion", or_null(backup.wp_version)},
                              {"phpVersion", or_null(backup.php_version)},
                              {"note", or_null(backup.note)},
                              {"jobId", backup.job_id},
                              {"filesPresent", backup.status == "complete" && backup.files_present},
                              {"rootPath", root_path(call, backup)},
                              {"copies", copies},
                              {"deletingJobId", job && job->type == "backup.delete" ? Json(job->id) : Json()},
                              {"createdAt", backup.created_at}});
  }
  return items;
}

Reply list_backups(Call& call) {
  const Backups found = filtered(call);
  Backups page;
  std::ranges::copy(found | std::views::drop(call.number("offset").value_or(0)) |
                        std::views::take(call.number("limit").value()),
                    std::back_inserter(page));

  std::map<std::string, int> counts;
  for (const Backup& backup : find_backups(call, {.of_deleted_site = true})) ++counts[backup.site_slug];
  Array deleted_sites;
  for (const auto& [slug, count] : counts) {
    deleted_sites.emplace_back(Object{{"siteSlug", slug}, {"count", count}});
  }
  return {.body = Object{
              {"items", describe(call, page)}, {"total", found.size()}, {"deletedSites", deleted_sites}}};
}

Reply list_deletable(Call& call) {
  const auto active = call.platform().jobs.active();
  Array items;
  for (const Backup& backup : filtered(call)) {
    if (!hosting::job_using(backup, active)) {
      items.emplace_back(Object{
          {"id", backup.id}, {"siteSlug", backup.site_slug}, {"sizeBytes", or_null(backup.size_bytes)}});
    }
  }
  return {.body = Object{{"items", items}}};
}

Reply list_site_backups(Call& call) {
  return {.body =
              Object{{"items", describe(call, find_backups(call, {.site_ids = std::set{call.site().id}}))}}};
}

Reply take_backup(Call& call) {
  return call.start_job("backup.create", "Manual backup", {{"type", "manual"}, {"note", call.text("note")}});
}

Reply restore(Call& call) {
  const hosting::Platform& platform = call.platform();
  const Backup backup = restorable_backup(call, call.number("id").value());
  auto site = platform.records.find(backup.site_slug);
  if (!site || !call.reaches(site->id)) {
    throw Error(409, fmt::format("The site {} has been deleted.", backup.site_slug),
                "Create a site with that slug, and restore again with discardNewer: true.");
  }
  call.turn_to(std::move(*site), Needs::hosted);
  if (backup.server_id != call.site().server_id) {
    throw Error(409, fmt::format("Backup {} is on another server than its site.", backup.id),
                fmt::format("Fetch it first, with POST /api/backups/{}/fetch.", backup.id));
  }
  if (const auto busy = platform.jobs.active(call.site().id); !busy.empty()) {
    throw jobs::conflict_with(busy.front());
  }
  // A job that copies it only reads it.
  auto others = platform.jobs.active();
  std::erase_if(others, [](const jobs::Job& job) { return !job.lane.empty(); });
  refuse_in_use(backup, others);
  if (call.input("part") != "files" && !call.flag("discardNewer")) {
    hosting::refuse_newer_data(platform, call.site(), backup,
                               hosting::after(hosting::request_time, call.request().cancelled));
  }
  Object parameters = call.body();
  parameters["backupId"] = backup.id;
  return call.start_job("backup.restore", fmt::format("Restore backup {} ({})", backup.id, call.text("part")),
                        parameters);
}

Reply download(Call& call) {
  const Backup backup = present_backup(call, call.number("id").value());
  const std::string part = backup.is_of_panel() ? "files" : call.text("part");
  const char* ending = part == "files" ? "-files.tar.gz" : part == "database" ? ".sql.gz" : ".tar";
  return call.download(backup.server_id, fmt::format("{}-{}{}", backup.site_slug, backup.id, ending),
                       [&](const Streams& streams) {
                         call.platform().on(backup).call("backup.send", backup.on_host({{"part", part}}),
                                                         streams);
                       });
}

Reply delete_backup(Call& call) {
  const Backup backup = backup_with(call, call.number("id").value());
  refuse_in_use(backup, call.platform().jobs.active());
  const auto kept =
      call.flag("keepOffsite")
          ? std::ranges::count_if(hosting::copies_of(call.platform(), backup.id), &hosting::Copy::is_complete)
          : 0;
  (kept > 0 ? hosting::erase_local_files : hosting::erase_backups)(call.platform(), {backup});
  return call.flag("keepOffsite") ? Reply{.body = Object{{"keptOffsite", kept}}} : Reply{};
}

Reply copy_offsite(Call& call) {
  const hosting::Platform& platform = call.platform();
  const Backup backup = present_backup(call, call.number("id").value());
  auto chosen = call.number("destinationId")
                    ? std::vector{hosting::destination_with(platform, *call.number("destinationId"))}
                    : hosting::destinations(platform);
  std::erase_if(chosen, [](const auto& destination) { return !destination.is_enabled(); });
  if (chosen.empty()) {
    throw Error(409, "There is no such destination that is enabled.",
                "Add one with POST /api/backup-destinations.");
  }
  if (const auto site = platform.records.find(backup.site_id); site && !site->offsite_enabled) {
    call.require(Level::full, "Copying a site whose off-site copies are switched off");
  }

  jobs::Order order = order_about(call, backup, "backup.offsite", "Copy",
                                  chosen.size() == 1 ? chosen.front().lane() : "destinations");
  order.parameters["destinationIds"] =
      array_from(chosen, [](const auto& destination) { return destination.id; });
  for (const auto& destination : chosen) hosting::want_copy(platform, backup, destination);
  return call.accepted(platform.jobs.add(order));
}

Reply fetch(Call& call) {
  const Backup backup = complete_backup(call, call.number("id").value());
  if (const auto id = call.number("destinationId")) {
    hosting::complete_copy(call.platform(), backup, hosting::destination_with(call.platform(), *id));
  } else if (!backup.files_present || backup.server_id == hosting::home_of(call.platform(), backup)) {
    throw Error(400, "destinationId is required, unless the backup is on another server than its site.");
  }
  jobs::Order order =
      order_about(call, backup, "backup.fetch", "Fetch", fmt::format("fetch {}", backup.site_id));
  order.parameters["destinationId"] = call.input("destinationId");
  return call.accepted(call.platform().jobs.add(order));
}

Reply delete_backups(Call& call) {
  const auto active = call.platform().jobs.active();
  const Array& ids = items_of(call.input("ids"));
  std::set<std::int64_t> distinct;
  for (const Json& id : ids) {
    const Backup backup = backup_with(call, id.as_int64());
    refuse_in_use(backup, active);
    distinct.insert(backup.id);
  }
  Reply reply = call.start_job("backup.delete", fmt::format("Delete {} backups", distinct.size()),
                               {{"ids", Array(distinct.begin(), distinct.end())}});
  reply.body.as_object()["count"] = distinct.size();
  return reply;
}

const std::string filters = R"({
  "siteSlug": {"type": "string"},
  "deleted": {"type": "boolean", "description": "Whether its site has been deleted."},
  "type": {"type": "string",
           "enum": ["manual", "scheduled", "checkpoint", "pre_restore", "pre_update", "final", "move", "panel"]},
  "serverId": {"type": "integer"})";
const std::string part =
    R"("part": {"type": "string", "enum": ["both", "files", "database"], "default": "both"})";

}  // namespace

Backup restorable_backup(const Call& call, std::int64_t id) {
  Backup backup = present_backup(call, id);
  if (backup.is_of_panel()) {
    throw Error(409, fmt::format("Backup {} is of the panel itself.", id),
                "`platen recover` brings a panel back, in an empty folder.");
  }
  return backup;
}

Declarations backup_operations() {
  return {
      {.endpoint = "GET /api/backups",
       .summary = "List backups, newest first, those of deleted sites too.",
       .level = Level::read,
       .tool = Tool::get,
       .query = filters + "}",
       .returns = "{items, total, deletedSites}",
       .list = "items",
       .handler_pages = true,
       .handler = list_backups},
      {.endpoint = "GET /api/backups/ids",
       .summary = "List the backups that can be deleted now, in short.",
       .level = Level::read,
       .tool = Tool::get,
       .query =
           filters + R"(, "limit": {"type": "integer", "minimum": 1, "maximum": 5000, "default": 5000}})",
       .returns = "{items: [{id, siteSlug, sizeBytes}], total}",
       .list = "items",
       .handler = list_deletable},
      {.endpoint = "GET /api/sites/:slug/backups",
       .summary = "List one site's backups, newest first.",
       .level = Level::read,
       .tool = Tool::get,
       .needs = Needs::hosted,
       .returns = "{items: [{id, type, status, note, createdAt, …}], total}",
       .list = "items",
       .handler = list_site_backups},
      {.endpoint = "POST /api/sites/:slug/backups",
       .summary = "Back up a site's files and database. The job's result has the backupId.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::hosted,
       .jobs = Jobs::always,
       .body = R"({"note": {"type": "string", "maxLength": 500}})",
       .handler = take_backup},
      {.endpoint = "POST /api/backups/:id/restore",
       .summary = "Restore a backup over its site, after backing up what is there.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .jobs = Jobs::always,
       .body = "{" + part + R"(,
         "skipPreRestoreBackup": {"type": "boolean", "default": false},
         "discardNewer": {"type": "boolean", "default": false,
                          "description": "Go on though newer orders, users or comments are lost."}
       })",
       .handler = restore},
      {.endpoint = "GET /api/backups/:id/download",
       .summary = "Download a backup, or one part of it.",
       .level = Level::manage,
       .tool = Tool::none,
       .query = "{" + part + "}",
       .returns = "A tar of db.sql.gz, files.tar.gz, manifest.json and sha256sums, or one of the first two",
       .handler = download},
      {.endpoint = "POST /api/backups/:id/offsite",
       .summary = "Copy a backup off-site now.",
       .level = Level::manage,
       .tool = Tool::change,
       .jobs = Jobs::always,
       .body =
           R"({"destinationId": {"type": "integer", "description": "Left out, to each that is enabled."}})",
       .handler = copy_offsite},
      {.endpoint = "POST /api/backups/:id/fetch",
       .summary = "Bring a backup to its site's server, so that it can be restored.",
       .level = Level::manage,
       .tool = Tool::change,
       .jobs = Jobs::always,
       .body =
           R"({"destinationId": {"type": "integer", "description": "Left out, from the server that has it."}})",
       .handler = fetch},
      {.endpoint = "DELETE /api/backups/:id",
       .summary = "Delete a backup for good, with its off-site copies unless keepOffsite.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .query = R"({"keepOffsite": {"type": "boolean"}})",
       .returns = "Nothing; with keepOffsite, 200 {keptOffsite}",
       .status = 204,
       .handler = delete_backup},
      {.endpoint = "POST /api/backups/bulk-delete",
       .summary = "Delete many backups for good.",
       .level = Level::full,
       .tool = Tool::dangerous,
       .jobs = Jobs::always,
       .body = R"({"ids": {"type": "array", "items": {"type": "integer"}, "minItems": 1, "maxItems": 5000}})",
       .required = {"ids"},
       .returns = "{job, count}",
       .handler = delete_backups},
  };
}

}  // namespace platen::panel
