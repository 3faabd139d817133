// WordPress and WP-CLI: fetching them, and making a new site's files.
#include "host/releases.h"

#include <fmt/format.h>
#include <sys/file.h>

#include "base/descriptor.h"
#include "base/secrets.h"
#include "host/actions.h"
#include "host/archives.h"
#include "host/assets.h"
#include "host/sandbox.h"
#include "http/client.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_release = 256 * megabyte;

/// One of the two settings that name a release.
struct Release {
  std::string setting;
  std::string source;
  std::string digest;  ///< The suffix of its checksum's address.
};

std::string download(const Machine& machine, const Release& release, const std::string& address,
                     const Cancelled& cancelled) {
  const auto failure = [&](const std::string& cause) {
    return Error(502, fmt::format("Cannot download {}: {}.", address, cause),
                 fmt::format("Try again later, or set {} to a copy on this machine.", release.setting));
  };
  const auto url = http::Url::parse(address);
  if (!url || (url->scheme != "https" && !url->is_loopback())) throw failure("it is not an https address");
  try {
    auto response = http::Client(machine.settings)
                        .download({.url = *url,
                                   .max_bytes = largest_release,
                                   .timeout = std::chrono::minutes(10),
                                   .cancelled = cancelled},
                                  url->is_loopback() ? url->origin() : "");
    if (response.status != 200) throw failure(fmt::format("the answer is {}", response.status));
    return std::move(response.body);
  } catch (const http::Failure& cause) {
    throw failure(cause.kind == http::Failure::Kind::offline ? "Platen is offline" : cause.what());
  }
}

/// The release as a file or folder on this machine. A download is kept for as long as its checksum stands.
Path fetch(const Machine& machine, const Release& release, const Cancelled& cancelled) {
  if (!contains(release.source, "://")) {
    // A relative path is taken from the folder that has platen.toml.
    const Path local = machine.folder.parent_path() / release.source;
    if (fs::exists(local)) return fs::canonical(local);
    throw Error(409, fmt::format("{} names {}, which is not there.", release.setting, local.string()),
                "Correct the setting.");
  }
  const Path kept = machine.folder / "releases" / hash_of(release.source).substr(0, 16);
  const auto checksum_of = [&](Source bytes) {
    return split(output_of("check a download", {{release.digest + "sum"}}, {.input = std::move(bytes)}), " ")
        .front();
  };
  const Strings published =
      split(lower(download(machine, release, release.source + "." + release.digest, cancelled)), " \n");
  const std::string expected = published.empty() ? "" : published.front();
  if (fs::exists(kept) && checksum_of(file_source(kept)) == expected) return kept;

  const std::string bytes = download(machine, release, release.source, cancelled);
  if (checksum_of(pieces_of(bytes)) != expected) {
    throw Error(502, fmt::format("{} does not match its checksum, so it was not used.", release.source),
                "Try again later.");
  }
  write_file(kept, bytes);
  return kept;
}

/// Archives have WordPress in a folder, or at their top.
Path wordpress_in(const Path& folder) {
  const auto is_wordpress = [](const Path& path) { return fs::exists(path / "wp-includes/version.php"); };
  if (is_wordpress(folder)) return folder;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && is_wordpress(entry.path())) return entry.path();
  }
  throw Error(409, "hosting.wordpress names something that holds no WordPress.",
              "It needs wp-includes/version.php.");
}

Path unpacked(const Machine& machine, const Path& archive) {
  const Path folder = machine.folder / "releases/wordpress";
  const std::string stamp = fmt::format("{} {} {}", archive.string(), fs::file_size(archive),
                                        fs::last_write_time(archive).time_since_epoch().count());
  if (fs::exists(folder / "stamp") && read_file(folder / "stamp", megabyte) == stamp) return folder;
  remove_tree(folder);
  try {
    unpack(archive, folder, Formats::any, {});
  } catch (const Error& error) {
    throw Error(409, fmt::format("What hosting.wordpress names cannot be unpacked. {}", error.what()),
                "Name a release of WordPress, as a zip, a tar.gz or a folder.");
  }
  write_file(folder / "stamp", stamp);
  return folder;
}

/// Makes sure of {wpCli}, and fills a new site's folder from {wordpress} if that is given: the two settings.
/// With {coreOnly} it adds just what the folder lacks.
Json populate(const Machine& machine, const Object& arguments, const Streams& streams) {
  const SiteFolder site(machine, arguments);
  // Held to the end, so that no newer release takes this one's place while it is copied.
  const Descriptor lock = lock_file(machine.folder / "releases.lock", LOCK_EX);
  const Path wp_cli =
      fetch(machine, {"hosting.wp_cli", text_of(at(arguments, "wpCli")), "sha512"}, streams.cancelled);
  write_file(machine.tools() / "wp-cli.phar", read_file(wp_cli, largest_release));
  if (!arguments.contains("wordpress")) return nullptr;

  const Path source =
      fetch(machine, {"hosting.wordpress", text_of(at(arguments, "wordpress")), "sha1"}, streams.cancelled);
  const Path wordpress = wordpress_in(fs::is_directory(source) ? source : unpacked(machine, source));

  const std::string copy = "cp -R --preserve=timestamps --no-preserve=mode ";
  const std::string whole = copy +
                            "/wordpress/. . && "
                            "rm -rf wp-config.php wp-content/plugins/akismet wp-content/plugins/hello.php "
                            "wp-content/plugins/hello-dolly && "
                            "mkdir -p wp-content/mu-plugins wp-content/plugins wp-content/uploads && (umask "
                            "077 && cat >wp-config.php)";
  const std::string core =
      R"(for part in /wordpress/*; do [ -e "${part##*/}" ] || )" + copy + R"("$part" . || exit; done)";
  const std::string script =
      (is_true(at(arguments, "coreOnly")) ? core : whole) + R"( && { [ -z "$0" ] || chown -hR "$0:$0" .; })";
  run_or_throw("copy WordPress",
               Sandbox::caretaker()
                   .show(wordpress, "/wordpress")
                   .share(site.files(), site_root)
                   .with({"--chdir", site_root})
                   .command({{"sh", "-c", script, is_root() ? std::to_string(site.user) : ""}}),
               {.input = source_of(wp_config("wp_", {})), .cancelled = streams.cancelled});
  return nullptr;
}

Path sent_release(const Machine& machine, const Object& arguments) {
  return machine.folder / "releases/sent" / hash_of(text_of(at(arguments, "setting"))).substr(0, 8) /
         hash_of(text_of(at(arguments, "stamp"))).substr(0, 16);
}

/// Gives the folder that has the panel's own copy of a release, which {setting} and {stamp} name, or null.
Json find_sent(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  const Path folder = sent_release(machine, arguments);
  return or_null(fs::exists(folder) ? folder.string() : "");
}

/// Makes that folder from a tar, in place of the setting's last.
Json receive(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Path folder = sent_release(machine, arguments);
  const Path draft = folder.parent_path() / "draft";
  const Descriptor lock = lock_file(machine.folder / "releases.lock", LOCK_EX);
  if (fs::exists(folder)) {
    while (!streams.input().empty()) {
    }
    return Json(folder.string());
  }
  remove_tree(folder.parent_path());
  make_folder(draft);
  run_or_throw("unpack the release",
               {{"tar", "--extract", "--ignore-zeros", "--no-same-owner", "--directory", draft}},
               {.input = streams.input, .cancelled = streams.cancelled});
  fs::rename(draft, folder);
  return Json(folder.string());
}

}  // namespace

std::string wp_config(const std::string& table_prefix, const Object& constants) {
  Object all;
  for (const char* purpose : {"AUTH", "SECURE_AUTH", "LOGGED_IN", "NONCE"}) {
    for (const char* part : {"KEY", "SALT"}) {
      all[fmt::format("{}_{}", purpose, part)] = fmt::format("'{}'", random_token());
    }
  }
  all["WP_DEBUG"] = "false";
  assign(all, constants);

  // site.php leaves a constant alone that is defined before it.
  std::string early;
  std::string late;
  for (const auto& [name, value] : all) {
    (name == "DB_CHARSET" ? early : late) +=
        fmt::format("define('{}', {});\n", std::string_view(name), text_of(value));
  }
  return fmt::format(fmt::runtime(assets().at("wp-config.php.in")), fmt::arg("early", early),
                     fmt::arg("constants", late), fmt::arg("prefix", table_prefix));
}

void add_release_actions(Actions& actions) {
  actions["site.populate"] = populate;
  actions["release.find"] = find_sent;
  actions["release.receive"] = receive;
}

}  // namespace platen::host
