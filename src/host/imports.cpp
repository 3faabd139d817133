// Uploads, and making a site of another host's export.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "base/descriptor.h"
#include "base/pattern.h"
#include "base/secrets.h"
#include "host/actions.h"
#include "host/archives.h"
#include "host/database.h"
#include "host/files.h"
#include "host/releases.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

Path uploads_of(const Machine& machine) {
  return machine.folder / "uploads";
}

/// An upload is named by any text. While it is incomplete, its file ends in ".part".
Path upload_named(const Machine& machine, const Json& name) {
  return uploads_of(machine) / hash_of(text_of(name));
}

/// Adds the input at {offset} to the upload {name}, of {size} bytes in all. A piece may be sent again, and
/// one at 0 starts anew. Gives {received, written}.
Json append(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Path whole = upload_named(machine, at(arguments, "name"));
  const Path partial = whole.string() + ".part";
  const auto offset = integer_of(at(arguments, "offset")).value();
  const auto size = integer_of(at(arguments, "size")).value();
  make_folder(uploads_of(machine));
  const Descriptor lock = lock_file(machine.folder / "uploads.lock", LOCK_EX);

  if (fs::exists(whole)) fs::rename(whole, partial);
  const auto received = fs::exists(partial) ? static_cast<std::int64_t>(fs::file_size(partial)) : 0;
  const auto end = offset + integer_of(at(arguments, "length")).value();
  if (offset != 0 && offset != received && end != received) {
    if (received == size) fs::rename(partial, whole);
    throw Error(409,
                fmt::format("The upload has {} bytes, so its next piece is not at {}.", received, offset),
                "Go on from details.received.")
        .with("received", received);
  }
  require_reserve(uploads_of(machine), size - offset);
  const Descriptor file(partial, O_WRONLY | O_CREAT | O_APPEND, 0644);
  fs::resize_file(partial, offset);
  for (std::string piece; !(piece = streams.input()).empty();) file.write_all(piece);
  const bool is_whole = fs::file_size(partial) == static_cast<std::uintmax_t>(size);
  if (is_whole) fs::rename(partial, whole);
  return Object{{"received", end}, {"written", is_whole}};
}

Json is_uploaded(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  return fs::exists(upload_named(machine, at(arguments, "name")));
}

/// Removes the uploads {names}, and any that is a day old.
Json discard(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  for (const Json& name : items_of(at(arguments, "names"))) fs::remove(upload_named(machine, name));
  run_command({{"find", uploads_of(machine), "-type", "f", "-mtime", "+0", "-delete"}}, {});
  return nullptr;
}

/// The prefix of the dump's WordPress. Among several, it is the one that wp-config.php names.
std::string prefix_among(const Strings& tables, const Json& named) {
  static const Pattern options(R"((\w*)options)");
  Strings prefixes;
  for (const auto& table : tables) {
    const auto parts = options.groups(table);
    if (parts && contains(tables, parts->front() + "posts") && contains(tables, parts->front() + "users")) {
      prefixes.push_back(parts->front());
    }
  }
  if (named.is_string() && contains(prefixes, text_of(named))) return text_of(named);
  if (prefixes.size() == 1) return prefixes.front();
  if (prefixes.empty()) {
    throw Error(400, "The dump has no WordPress tables.", "Export the whole database of the site, as SQL.");
  }
  throw Error(400, fmt::format("The dump has the tables of several sites: {}.", join(prefixes, ", ")),
              "Put the site's wp-config.php in the archive, or export its tables alone.");
}

/// Those that are about the site, and not about the host that it was on.
Object portable_constants(const Object& constants) {
  static const Pattern of_host(
      "(DB|MYSQL|FTP|FS|COOKIE|SSL|WP_REDIS|WP_CACHE|WP_DEBUG|WP_PROXY)(_.*)?|.*(_DIR|PATH|_CRON|_SSL_.*)|"
      "WP_(HOME|SITEURL|CONTENT_URL|PLUGIN_URL|ENVIRONMENT_TYPE|HTTP_BLOCK_EXTERNAL|ACCESSIBLE_HOSTS)|"
      "AUTOMATIC_UPDATER_DISABLED|WP_DISABLE_FATAL_ERROR_HANDLER|DISALLOW_FILE_MODS|SAVEQUERIES");
  Object kept;
  for (const auto& [name, source] : constants) {
    // Text in such a database is right only when it is read as it was written.
    const bool is_old_charset = name == "DB_CHARSET" && contains(text_of(source), "latin");
    const bool is_placeholder = contains(text_of(source), "put your unique phrase here");
    if ((!of_host.matches(name) || is_old_charset) && !is_placeholder) kept[name] = source;
  }
  return kept;
}

/// Unpacks the uploads {archive} and {dump} into a new site, and loads the SQL into {database}. Gives what
/// the worker's "export.unpack" does, with {addresses} that wp-config.php names.
Json unpack_export(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  Sandbox sandbox = Sandbox::of_site(machine, site);
  for (const std::string name : {"archive", "dump"}) {
    if (!is_blank(at(arguments, name))) {
      sandbox.show(upload_named(machine, at(arguments, name)), "/opt/" + name);
    }
  }
  Object unpacked = call_worker(sandbox, "export.unpack", {}, {.cancelled = streams.cancelled}).as_object();

  // The site's own code has not run yet, so its folders hold only what the worker made, and no link.
  const std::string database = text_of(at(arguments, "database"));
  try {
    load_database(machine, site, database,
                  {.input = file_source(site.tmp() / "dump.sql"), .cancelled = streams.cancelled});
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    if (error.status() != 500) throw;
    throw Error(400, "MariaDB refuses the dump.",
                "Export it again as SQL, with mysqldump, phpMyAdmin or wp db export.")
        .with(error.details());
  }
  fs::remove(site.tmp() / "dump.sql");

  const Json config = unpacked["config"];
  unpacked.erase("config");
  const Strings tables = tables_of(machine, database);
  const std::string prefix = prefix_among(tables, at(config, "prefix"));
  if (contains(tables, prefix + "blogs") && contains(tables, prefix + "sitemeta")) {
    throw Error(400, "The export is of a multisite network, which Platen does not host.",
                "Export one site of it.");
  }
  write_file(site.files() / "wp-config.php",
             wp_config(prefix, portable_constants(members_of(at(config, "constants")))), 0600, site.user);
  unpacked["addresses"] = array_from(Strings{"WP_SITEURL", "WP_HOME"}, [&](const std::string& name) {
    return trim(text_of(at(config, "constants", name)), "'\"");
  });
  return unpacked;
}

}  // namespace

void add_import_actions(Actions& actions) {
  actions["upload.append"] = append;
  actions["upload.exists"] = is_uploaded;
  actions["upload.size"] = [](const Machine& machine, const Object& arguments, const Streams&) {
    return Json(fs::file_size(upload_named(machine, at(arguments, "name"))));
  };
  actions["upload.read"] = [](const Machine& machine, const Object& arguments, const Streams& streams) {
    const Source bytes = file_source(upload_named(machine, at(arguments, "name")));
    for (std::string piece; !(piece = bytes()).empty();) streams.output(piece);
    return Json();
  };
  actions["upload.discard"] = discard;
  actions["import.unpack"] = unpack_export;
}

}  // namespace platen::host
