#include "hosting/servers/sending.h"

#include <fmt/format.h>

namespace platen::hosting {
namespace {

namespace fs = std::filesystem;

/// What a setting names, as the site's server finds it.
std::string release_for(const Platform& platform, const Site& site, const char* setting,
                        const std::string& source, const Cancelled& cancelled) {
  if (contains(source, "://") || platform.servers.is_here(site.server_id)) return source;
  if (!fs::exists(platform.data_folder / source)) {
    throw Error(409, fmt::format("{} names {}, which is not there.", setting, source),
                "Correct the setting.");
  }
  const fs::path own = fs::canonical(platform.data_folder / source);
  const fs::path telling =
      fs::exists(own / "wp-includes/version.php") ? own / "wp-includes/version.php" : own;
  const Object release{
      {"setting", setting},
      {"stamp", fmt::format("{} {}", own.string(), fs::last_write_time(telling).time_since_epoch().count())}};
  const Place place = platform.on(site);
  Json folder = place.call("release.find", release);
  if (folder.is_null()) {
    const Command pack{{"tar", "--create", "--directory", own.parent_path(), "--", own.filename()}};
    pipe_between([&](const Streams& streams) { run_or_throw("pack the release", pack, streams); },
                 [&](const Streams& streams) { folder = place.call("release.receive", release, streams); },
                 cancelled);
  }
  return fs::path(text_of(folder)) / own.filename();
}

}  // namespace

Json pour(const Errand& from, const Errand& to, const Cancelled& cancelled) {
  Json result;
  pipe_between([&](const Streams& streams) { from.place.call(from.action, from.arguments, streams); },
               [&](const Streams& streams) { result = to.place.call(to.action, to.arguments, streams); },
               cancelled);
  return result;
}

void populate(const Platform& platform, const Site& site, std::string_view wordpress,
              const Cancelled& cancelled) {
  const Settings& settings = platform.settings;
  Object releases{{"wpCli", release_for(platform, site, "hosting.wp_cli", settings.wp_cli, cancelled)},
                  {"coreOnly", wordpress == "core"}};
  if (wordpress != "none")
    releases["wordpress"] = release_for(platform, site, "hosting.wordpress", settings.wordpress, cancelled);
  platform.on(site).call("site.populate", site.on_host(releases), {.cancelled = cancelled});
}

void send_upload(const Platform& platform, const Site& site, const Json& name, const Cancelled& cancelled) {
  if (site.server_id == first_server || name.is_null()) return;
  const Object upload{{"name", name}};
  const Json size = platform.on(first_server).call("upload.size", upload);
  pour(
      {platform.on(first_server), "upload.read", upload},
      {platform.on(site), "upload.append", {{"name", name}, {"offset", 0}, {"size", size}, {"length", size}}},
      cancelled);
}

void send_backup(const Platform& platform, Backup& backup, std::int64_t server_id,
                 const Cancelled& cancelled) {
  if (backup.server_id == server_id) return;
  const Place source = platform.on(backup);
  pour({source, "backup.pour", backup.on_host()},
       {platform.on(server_id), "backup.take_poured", backup.on_host()}, cancelled);
  backup.server_id = server_id;
  platform.backups.save(backup);
  source.call("backup.forget", {{"repository", backup.site_id}, {"backups", Array(1, backup.id)}});
}

}  // namespace platen::hosting
