// A site's way to its public: staging copies, domains, its PHP and its page cache.
#include <fmt/format.h>

#include "base/files.h"
#include "hosting/addresses.h"
#include "hosting/dns/records.h"
#include "hosting/new_site.h"
#include "hosting/runtime.h"
#include "hosting/servers/enrolment.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Site;

Reply change_domains(const Call& call, const char* verb, Object parameters) {
  const Strings domains = hosting::checked_domains(call.input("domains"));
  hosting::refuse_taken_names(call.platform(), call.site(), domains, !call.caller().sites);
  check_signing_rights(call, call.site().own_domains, domains);
  parameters["domains"] = array_of(domains);
  return call.start_job(
      "site.updateDomains",
      fmt::format("{} {}", verb, domains.empty() ? call.site().dev_hostname : join(domains, ", ")),
      parameters);
}

Reply go_live(Call& call) {
  if (call.flag("manageDns")) {
    call.require(Level::full, "manageDns");
    hosting::Cloudflare dns(call.platform());
    std::vector<hosting::DnsRecord> records;
    for (const auto& domain : hosting::checked_domains(call.input("domains"))) {
      records.push_back(hosting::address_record(domain, call.platform().servers.get(call.site().server_id)));
      dns.records_at(domain);  // Which throws unless the token reaches it.
    }
    if (!call.flag("replaceDns")) hosting::refuse_conflicts(dns, records, "replaceDns");
  }
  Object parameters = pick(call.body(), {"keepDevAlias", "allowSearchEngines", "manageDns", "replaceDns"});
  parameters["goesLive"] = true;
  return change_domains(call, "Go live at", parameters);
}

Reply switch_php(Call& call) {
  hosting::require_php_version(call.platform(), call.site().server_id, call.text("phpVersion"), "phpVersion");
  return call.start_job("site.changePhp", "Switch to PHP " + call.text("phpVersion"), call.body());
}

Reply clone(Call& call) {
  const Site& source = call.site();
  if (call.number("backupId")) {
    const hosting::Backup backup = restorable_backup(call, *call.number("backupId"));
    if (backup.site_slug != source.slug) {
      throw Error(400, fmt::format("Backup {} is not one of {}.", backup.id, source.slug));
    }
  } else {
    require_no_job(call.platform(), source);
  }
  Site copy;
  copy.slug = text_of(at(call.body(), "slug"));
  copy.title = source.title;
  copy.server_id = hosting::server_for_sites(call.platform(),
                                             call.number("serverId").value_or(source.server_id), "serverId")
                       .id;
  copy.php_version = copy.server_id == source.server_id
                         ? source.php_version
                         : hosting::default_php_version(call.platform(), copy.server_id);
  copy.locale = source.locale;
  copy.admin_user = source.admin_user;
  copy.admin_email = source.admin_email;
  return call.accepted(hosting::order_staging_copy(
      call.platform(), copy,
      call.order("site.clone", "Make a staging copy",
                 {{"sourceId", source.id}, {"backupId", call.input("backupId")}})));
}

Reply upload(Call& call) {
  const std::string piece = call.request().read_body(8 * megabyte);
  if (call.number("offset").value() + std::ssize(piece) > call.number("size")) {
    throw Error(400, "This piece would end past the size.", "Give the whole file's size.");
  }
  return {.body = call.platform()
                      .on(hosting::first_server)
                      .call("upload.append",
                            {{"name", call.input("id")},
                             {"offset", call.input("offset")},
                             {"size", call.input("size")},
                             {"length", piece.size()}},
                            {.input = pieces_of(piece)})};
}

Reply import_site(Call& call) {
  const hosting::Platform& platform = call.platform();
  Site site;
  site.slug = site.title = call.text("slug");
  site.server_id =
      hosting::server_for_sites(
          platform, call.number("serverId").value_or(platform.preferences.number("defaultServerId")),
          "serverId")
          .id;
  site.php_version = call.text("phpVersion").empty() ? hosting::default_php_version(platform, site.server_id)
                                                     : call.text("phpVersion");
  hosting::require_php_version(platform, site.server_id, site.php_version, "phpVersion");
  const Object uploads = pick(call.body(), {"archive", "dump"});
  for (const auto& [field, id] : uploads) {
    if (!is_true(platform.on(hosting::first_server).call("upload.exists", {{"name", id}}))) {
      throw Error(400, fmt::format("{} names no finished upload.", std::string_view(field)),
                  "Send the file with PUT /api/uploads/:id, or have the user run `platen site import`.");
    }
  }
  return call.accepted(
      hosting::order_staging_copy(platform, site, call.order("site.import", "Import a site", uploads)));
}

Reply empty_cache(Call& call) {
  call.platform().on(call.site()).call("cache.empty", call.site().on_host());
  return {};
}

const std::string upload_id = R"j({"type": "string", "pattern": "^[A-Za-z0-9_-]{16,64}$"})j";
const std::string new_site = R"j({
  "slug": {"type": "string", "pattern": "^[a-z0-9][a-z0-9-]{1,30}[a-z0-9]$", "description": "The new site's."},
  "serverId": {"type": "integer", "minimum": 1},)j";

}  // namespace

Declarations going_live_operations() {
  return {
      {.endpoint = "POST /api/sites/:slug/go-live",
       .summary = "Move a site to its public domains, with HTTPS, and rewrite its links. A staging copy "
                  "becomes a live site.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::hosted,
       .jobs = Jobs::always,
       .body = R"({
         "domains": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 10,
                     "description": "The first is the primary one."},
         "keepDevAlias": {"type": "boolean", "default": true, "description": "Its development name redirects."},
         "allowSearchEngines": {"type": "boolean", "default": true},
         "manageDns": {"type": "boolean", "default": false, "description": "Write the domains' records at Cloudflare."},
         "replaceDns": {"type": "boolean", "description": "Also where that replaces records that Platen did not make."}
       })",
       .required = {"domains"},
       .handler = go_live},
      {.endpoint = "PUT /api/sites/:slug/domains",
       .summary = "Replace a site's domains, and rewrite its links. A staging copy stays one.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::hosted,
       .jobs = Jobs::always,
       .body = R"({"domains": {"type": "array", "items": {"type": "string"}, "maxItems": 10,
                               "description": "With none, it is back at its development name."}})",
       .required = {"domains"},
       .handler = [](Call& call) { return change_domains(call, "Move to", {}); }},
      {.endpoint = "PUT /api/sites/:slug/php",
       .summary = "Switch a site to another installed PHP, and back if it fails there.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .body = R"({"phpVersion": {"type": "string", "description": "One of those in /api/meta."}})",
       .required = {"phpVersion"},
       .handler = switch_php},
      {.endpoint = "POST /api/sites/:slug/clone",
       .summary = "Make a staging copy of a site, or of one of its backups. The job's result has its url and "
                  "password.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::hosted,
       .jobs = Jobs::always,
       .body = new_site + R"("backupId": {"type": "integer", "minimum": 1}})",
       .required = {"slug"},
       .whole_panel = true,
       .handler = clone},
      {.endpoint = "PUT /api/uploads/:id",
       .summary =
           "Send a piece of an archive or dump to import, under an id of your choice. It is kept for a day.",
       .level = Level::manage,
       .tool = Tool::none,
       .parameters = R"({"id": )" + upload_id + "}",
       .query = R"({"offset": {"type": "integer", "minimum": 0},
                    "size": {"type": "integer", "minimum": 1, "maximum": 2147483648}})",
       .required = {"offset", "size"},
       .upload = Upload::bytes,
       .returns = "{received, written}",
       .whole_panel = true,
       .handler = upload},
      {.endpoint = "POST /api/sites/import",
       .summary = "Make a staging copy of another host's export: the uploads archive and, unless that holds "
                  "the SQL, dump.",
       .level = Level::manage,
       .tool = Tool::change,
       .jobs = Jobs::always,
       .body = new_site + R"("archive": )" + upload_id + R"(, "dump": )" + upload_id +
               R"(, "phpVersion": {"type": "string"}})",
       .required = {"slug", "archive"},
       .whole_panel = true,
       .handler = import_site},
      {.endpoint = "DELETE /api/sites/:slug/cache",
       .summary = "Empty a site's page cache. Changes of content do that by themselves.",
       .level = Level::manage,
       .tool = Tool::change,
       .needs = Needs::hosted,
       .returns = "Nothing",
       .status = 204,
       .handler = empty_cache},
  };
}

}  // namespace platen::panel
