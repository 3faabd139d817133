// Staging copies: of a site or a backup here, or of another host's export.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "hosting/backing_up.h"
#include "hosting/creation.h"
#include "hosting/inventory.h"
#include "hosting/links.h"
#include "hosting/runtime.h"
#include "hosting/servers/sending.h"
#include "hosting/site_code.h"
#include "hosting/visit.h"

namespace platen::hosting {
namespace {

/// A copy that does not work is kept, as only then can it be mended.
void open(const Platform& platform, jobs::Run& run, const Site& site) {
  note_inventory(platform, run, site);
  run.step("Opening the copy to those who have its password.");
  bring_online(platform, site, run.cancelled());
  if (const Verdict verdict = probe(platform, site, run.cancelled()); !verdict.up) {
    run.warn(
        fmt::format("The copy {}. Its PHP log says why; a plugin of its earlier host is the usual cause.",
                    verdict.words()));
  }
}

/// Takes {sourceId, backupId}.
void clone(const Platform& platform, jobs::Run& run, Site& site) {
  const auto id = integer_of(run.parameter("backupId"));
  const auto backup =
      id ? platform.backups.find(*id)
         : take_backup(platform, run, platform.records.get(run.parameter("sourceId").as_int64()),
                       "checkpoint", "For a staging copy");
  if (!backup || backup->status != "complete" || !backup->files_present) {
    throw Error(409, "The backup has been deleted.");
  }
  site.import_source = Object{{"kind", "clone"}, {"url", backup->url}, {"importedAt", now()}};
  fill_from_backup(platform, run, site, *backup);
  open(platform, run, site);
}

/// Takes the uploads {archive} and {dump}.
void import_export(const Platform& platform, jobs::Run& run, Site& site) {
  const Streams patiently{.cancelled = run.cancelled()};
  run.step("Unpacking the archive and loading the dump.");
  for (const char* upload : {"archive", "dump"})
    send_upload(platform, site, run.parameter(upload), run.cancelled());
  Object arguments = pick(run.job().parameters, {"archive", "dump"});
  arguments["database"] = site.database;
  const Json unpacked = platform.on(site).call("import.unpack", site.on_host(arguments), patiently);
  if (at(unpacked, "links") != 0) {
    run.warn(fmt::format("Links in the archive were left out: {}.", text_of(at(unpacked, "links"))));
  }
  if (!is_blank(at(unpacked, "setAside"))) {
    run.info(fmt::format("These were of the earlier host, and now end in .imported: {}.",
                         join(texts_of(at(unpacked, "setAside")), ", ")));
  }

  const bool has_core = is_true(at(unpacked, "hasCore"));
  if (!has_core) run.step("The archive has no WordPress core, so it is added.");
  populate(platform, site, has_core ? "none" : "core", run.cancelled());
  run_for_job(platform, run, site, "run the imported WordPress",
              wp_command({"core", "update-db", "--skip-plugins", "--skip-themes"}));

  const Json facts = run_task(platform, site, {"imported"}, run.cancelled());
  Strings addresses =
      united(united({}, texts_of(at(facts, "addresses"))), texts_of(at(unpacked, "addresses")));
  // WordPress may have been in a folder below its home page.
  std::ranges::sort(addresses, std::greater(), &std::string::size);
  for (const auto& address : addresses) rewrite_links(platform, run, site, trim(address, "/"));

  if (const std::string title = trim(text_of(at(facts, "title"))); !title.empty()) {
    site.title = shorten(title, 200);
  }
  site.admin_email = text_of(at(facts, "email"));
  site.locale = text_of(at(facts, "locale"));
  site.import_source =
      Object{{"kind", "import"}, {"url", at(facts, "addresses").at(1)}, {"importedAt", now()}};
  renew_credential(platform, site, run.cancelled());
  configure(platform, site);
  open(platform, run, site);
  for (const auto id : std::set{first_server, site.server_id}) {
    platform.on(id).call("upload.discard",
                         {{"names", Array{run.parameter("archive"), run.parameter("dump")}}});
  }
}

}  // namespace

void fill_from_backup(const Platform& platform, jobs::Run& run, Site& site, const Backup& backup) {
  if (contains(php_versions(platform, site.server_id), backup.php_version)) {
    site.php_version = backup.php_version;
  } else {
    run.warn(fmt::format("The backup's PHP {} is not installed, so the site has {}.", backup.php_version,
                         site.php_version));
  }
  run.step(fmt::format("Unpacking and verifying backup {}.", backup.id));
  const bool is_elsewhere = backup.server_id != site.server_id;
  const Errand staging{platform.on(site), "restore.stage",
                       backup.on_host(site.on_host(
                           {{"part", "both"}, {"database", site.database}, {"poured", is_elsewhere}}))};
  const Json folders =
      is_elsewhere ? pour({platform.on(backup), "backup.pour", backup.on_host()}, staging, run.cancelled())
                   : staging.place.call(staging.action, staging.arguments, {.cancelled = run.cancelled()});
  if (is_elsewhere) populate(platform, site, "none", run.cancelled());
  platform.on(site).call("restore.place", site.on_host({{"identity", at(folders, "new")}}));
  platform.on(site).call("restore.clear", site.on_host());
  configure(platform, site);
  rewrite_links(platform, run, site, backup.url);
  try {
    renew_credential(platform, site, run.cancelled());
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    run.warn("The gateway's password could not be checked.", error);
  }
}

void add_copying_jobs(jobs::Types& types, const Platform& platform) {
  types.push_back(
      making_a_site(platform,
                    {.name = "site.clone",
                     .label = "Clone a site",
                     .description = "Makes a staging copy of a site or a backup, or leaves nothing.",
                     .limit = std::chrono::hours(6)},
                    clone));
  types.push_back(
      making_a_site(platform,
                    {.name = "site.import",
                     .label = "Import a site",
                     .description = "Makes a staging copy of another host's export, or leaves nothing.",
                     .limit = std::chrono::hours(6)},
                    import_export));
}

}  // namespace platen::hosting
