#include "base/settings.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/value_from.hpp>
#include <fmt/format.h>
#include <toml++/toml.h>

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/pattern.h"

namespace platen {
namespace {

constexpr std::int64_t largest_number = 1'000'000'000;

// Each of these stores a value, or returns what was expected in its place.

std::string_view store(bool& target, const Strings& words) {
  const std::string word = lower(join(words, ","));
  target = contains({"true", "1", "yes", "on"}, word);
  return target || contains({"false", "0", "no", "off", ""}, word) ? "" : "true or false";
}

std::string_view store(std::int64_t& target, const Strings& words) {
  target = parse_integer(join(words, ",")).value_or(0);
  return target >= 1 && target <= largest_number ? "" : "a whole number from 1 to 1000000000";
}

std::string_view store(std::string& target, const Strings& words) {
  target = join(words, ",");
  return words.size() <= 1 ? "" : "one value, not a list";
}

std::string_view store(Strings& target, const Strings& words) {
  target = words.size() == 1 ? split(words.front(), ",") : words;
  std::erase(target, "");
  return "";
}

void apply(Settings& settings, const Setting& setting, const Strings& words, const std::string& source) {
  const auto expected =
      std::visit([&](auto member) { return store(settings.*member, words); }, setting.member);
  if (!expected.empty()) throw Error(400, fmt::format("{} must be {}.", source, expected));
}

Strings words_of(const toml::node& node) {
  if (const auto* text = node.as_string()) return {trim(text->get())};
  Strings words;
  if (const auto* list = node.as_array()) {
    for (const auto& item : *list) words.push_back(join(words_of(item), ","));
  } else {
    std::ostringstream text;
    node.visit([&](const auto& value) { text << value; });
    words.push_back(text.str());
  }
  return words;
}

void apply_table(Settings& settings, const toml::table& table, const std::string& prefix,
                 const std::string& file) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    if (const auto* section = node.as_table()) {
      apply_table(settings, *section, name + ".", file);
      continue;
    }
    const std::string source = fmt::format("{}, line {}: {}", file, node.source().begin.line, name);
    const auto setting = std::ranges::find(describe_settings(), name, &Setting::name);
    if (setting == describe_settings().end()) {
      Strings names;
      for (const auto& known : describe_settings()) names.push_back(known.name);
      const Strings near = nearest(name, names, 1);
      throw Error(400, source + " is not a setting.",
                  near.empty() ? "`platen reference settings` lists them." : "Did you mean " + near[0] + "?");
    }
    if (!node.is_array() && !node.is_string() &&
        std::holds_alternative<Strings Settings::*>(setting->member)) {
      throw Error(400, source + " must be a list.", R"(Write it as ["one", "two"].)");
    }
    apply(settings, *setting, words_of(node), source);
  }
}

toml::table read_toml(const std::filesystem::path& file) {
  try {
    return toml::parse(read_file(file, megabyte));
  } catch (const toml::parse_error& error) {
    throw Error(
        400, fmt::format("{}, line {}: {}.", file.string(), error.source().begin.line, error.description()),
        "The file must be TOML in UTF-8, with text in straight quotes.");
  }
}

/// As a browser writes it in the header Origin.
std::string checked_origin(const std::string& typed) {
  static const Pattern origin(R"((?:https://)?([a-z0-9][a-z0-9.-]*)(?::443|(:\d{1,5}))?/?)");
  if (typed.empty()) return "";
  const auto parts = origin.groups(typed);
  if (!parts) {
    throw Error(400, "server.url must be an https address without a path.",
                "Write it as https://panel.example.com.");
  }
  return "https://" + lower(parts->at(0)) + parts->at(1);
}

}  // namespace

const std::vector<Setting>& describe_settings() {
  using S = Settings;
  static const std::vector<Setting> all{
      {"offline", &S::offline, "Fetch nothing but the connected sites and this machine."},
      {"server.listen", &S::listen, "Where `platen serve` listens."},
      {"server.url", &S::url,
       "Its public address, such as `https://panel.example.com`, which Caddy then serves."},
      {"server.behind_proxy", &S::behind_proxy, "Your own proxy serves that address, so Caddy does not."},
      {"server.hosts", &S::hosts, "Host names that clients may use, besides this machine's loopback names."},
      {"server.origins", &S::origins, "Web origins that may call, such as `https://app.example.com`."},
      {"gateway.legacy", &S::legacy, "List each ability as a tool of its own, in place of the three tools."},
      {"gateway.namespaces", &S::namespaces,
       "Expose the abilities whose slash name starts with one of these."},
      {"gateway.categories", &S::categories, "Expose the abilities in these categories too."},
      {"gateway.read_routes", &S::read_routes,
       "More REST routes, each with all below it, that Read only callers may GET."},
      {"uploads.folders", &S::upload_folders, "Folders from which `path` may upload, over stdio."},
      {"uploads.megabytes", &S::upload_megabytes, "The largest file that is uploaded, or kept for undo."},
      {"sites.timeout_seconds", &S::timeout_seconds, "How long a site may take to answer one request."},
      {"sites.ca_folder", &S::ca_folder,
       "The folder of trusted certificate authorities, in OpenSSL's layout."},
      {"journal.days", &S::journal_days, "How long a change is kept, and so can be undone."},
      {"journal.megabytes", &S::journal_megabytes, "The journal's size. Past it the oldest changes go."},
      {"hosting.wordpress", &S::wordpress,
       "What new sites are made from: a folder, an archive, or the URL of one with its checksum at "
       "`URL.sha1`."},
      {"hosting.wp_cli", &S::wp_cli,
       "WP-CLI's phar file, or the URL of one with its checksum at `URL.sha512`."},
      {"hosting.domain", &S::domain,
       "Each hosted site is `SLUG.` and this. Unless it ends in `localhost`, the sites listen on every "
       "address."},
      {"hosting.http_port", &S::http_port, "Where the hosted sites listen."},
      {"hosting.https_port", &S::https_port, "Where those that have gone live listen for HTTPS."},
      {"hosting.acme_directory", &S::acme_directory, "The certificate authority."},
      {"hosting.acme_root", &S::acme_root,
       "A PEM file to trust for its own address, if that is a private one."},
      {"hosting.sftp_port", &S::sftp_port, "Where SFTP listens, on a server that has a login."},
      {"hosting.ftps_port", &S::ftps_port, "Where FTP with explicit TLS listens."},
      {"hosting.passive_port", &S::passive_port, "The first of the 100 ports for its transfers."},
      {"hosting.resolver", &S::resolver,
       "The IPv4 address of a DNS server for mail and for checks of records, in place of the machine's."},
      {"hosting.cloudflare", &S::cloudflare, "The address of Cloudflare's API."},
      {"database.url", &S::database_url,
       "The store in PostgreSQL, as `postgresql://USER:PASSWORD@HOST/DATABASE`. Without it, SQLite in the "
       "data folder."},
      {"feeds.wordpress_org", &S::wordpress_org,
       "The API of wordpress.org, or a mirror of it. Hosted sites ask it too."},
      {"feeds.vulnerabilities", &S::vulnerability_feed, "A service with the API of WPVulnerability."},
      {"feeds.recipes", &S::recipe_catalog,
       "The URL of a catalog of recipes, with its signature at `URL.sig`."},
      {"feeds.recipes_key", &S::recipe_key, "The Ed25519 public key that signs it, in PEM or base64."},
      {"feeds.releases", &S::release_feed,
       "The URL of the manifest of Platen's newest release, with its signature at `URL.sig`."},
      {"feeds.releases_key", &S::release_key, "The Ed25519 public key that signs it, in PEM or base64."},
      {"limits.request_megabytes", &S::request_megabytes, "The largest HTTP body or stdio line."},
      {"limits.request_seconds", &S::request_seconds,
       "How long a client may take to send a request or take an answer, or may sit idle."},
      {"limits.connections", &S::connections, "Open HTTP connections."},
      {"limits.calls_per_site", &S::calls_per_site, "Calls in flight to one site."},
      {"limits.requests_per_minute", &S::requests_per_minute,
       "Messages from one credential over HTTP. Each in a batch counts."},
      {"limits.failed_sign_ins_per_minute", &S::failed_sign_ins_per_minute,
       "Wrong credentials from one address. Credentials known to be right still pass."},
      {"jwt.key", &S::jwt_key, "The file or URL of the issuer's RSA public key, in PEM."},
      {"jwt.issuer", &S::jwt_issuer, "The `iss` that a token must have."},
      {"jwt.audiences", &S::jwt_audiences, "A token's `aud` must hold one of these."},
      {"jwt.callers", &S::jwt_callers, "The caller ids that are let in."},
      {"jwt.site", &S::jwt_site, "The site that these callers reach."},
      {"jwt.level", &S::jwt_level, "Their level: `read`, `manage` or `full`."},
  };
  return all;
}

std::string Setting::variable() const {
  return "PLATEN_" + boost::algorithm::to_upper_copy(replace_all(name, ".", "_"));
}

std::string Setting::default_text() const {
  const Settings defaults;
  return std::visit([&](auto field) { return dump(boost::json::value_from(defaults.*field)); }, member);
}

Settings load_settings(const std::filesystem::path& file) {
  Settings settings;
  if (std::filesystem::exists(file)) apply_table(settings, read_toml(file), "", file.string());
  for (const auto& setting : describe_settings()) {
    if (const char* value = std::getenv(setting.variable().c_str())) {
      apply(settings, setting, {trim(value)}, setting.variable());
    }
  }
  settings.url = checked_origin(settings.url);
  return settings;
}

void remove_section(const std::filesystem::path& file, std::string_view section) {
  if (!std::filesystem::exists(file)) return;
  toml::table table = read_toml(file);
  if (table.erase(section) == 0) return;
  std::ostringstream text;
  text << table << "\n";
  std::filesystem::remove(file);
  create_private_file(file, text.str());
}

}  // namespace platen
