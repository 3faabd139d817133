#include "hosting/offsite/providers.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/pattern.h"
#include "hosting/outside.h"

namespace platen::hosting {
namespace {

std::string value_or(const Json& config, const char* name, const char* otherwise) {
  return is_blank(at(config, name)) ? otherwise : text_of(at(config, name));
}

Object checked_fields(const Json& given, const Strings& known, const char* part) {
  static const Pattern option("(?-i)[a-z][a-z0-9_]{0,60}");
  Object fields;
  for (const auto& [name, value] : members_of(given)) {
    if (known.empty() && !option.matches(name)) {
      throw Error(400, fmt::format("{}.{} is no option of rclone's.", part, shorten(name, 60)),
                  "Write it as in rclone.conf.");
    }
    if (value.is_structured() || text_of(value).size() > 16384) {
      throw Error(400, fmt::format("{}.{} must be text of at most 16 KB.", part, shorten(name, 60)));
    }
    // A password may begin or end with a space.
    const std::string text =
        name == "pass" ? text_of(value) : trim(replace_all(text_of(value), "\r\n", "\n"));
    if (!text.empty() && (known.empty() || contains(known, name))) fields[name] = text;
  }
  return fields;
}

/// The lines of a known_hosts file for whichever host, without that: the type and the key.
Strings keys_in(const std::string& text) {
  static const Pattern key(R"((?:^|\s)((?:ssh|ecdsa)-[\w@.-]+ [A-Za-z0-9+/=]{40,}))");
  Strings keys;
  for (const auto& line : split(text, "\n")) {
    if (const auto found = key.find(line)) keys.push_back(*found);
  }
  return keys;
}

void require_reachable(const Settings& settings, const Json& config) {
  if (!settings.offline || at(config, "type") == "local") return;
  for (const char* name : {"endpoint", "url", "host"}) {
    const std::string place = text_of(at(config, name));
    if (!place.empty() && may_reach(settings, contains(place, "://") ? place : "http://" + place)) return;
  }
  throw Error(409, "Platen is offline, so it reaches only a destination on this machine.");
}

void check_values(const std::string& provider, const Json& config) {
  static const Pattern host(R"([\w:][\w.:-]*)");
  const auto refuse_unless = [](bool fits, const char* field, const char* wanted) {
    if (!fits) throw Error(400, fmt::format("config.{} must be {}.", field, wanted));
  };
  const auto port = parse_integer(value_or(config, "port", "1"));
  refuse_unless(port >= 1 && port <= 65535, "port", "a number from 1 to 65535");
  if (provider == "rclone") {
    refuse_unless(
        at(config, "type") != "local" || (text_of(at(config, "path")).starts_with('/') &&
                                          std::filesystem::is_directory(text_of(at(config, "path")))),
        "path", "the whole path of a folder that exists");
    return;
  }
  refuse_unless(host.matches(value_or(config, "host", "a")), "host", "a name or an address, alone");
  refuse_unless(contains({"explicit", "implicit", "none"}, value_or(config, "tls", "none")), "tls",
                "explicit, implicit or none");
  for (const char* field : {"url", "endpoint"}) {
    const std::string address = value_or(config, field, "a");
    const auto url = http::Url::parse(
        contains(address, "://") || (field == std::string("url") && address != "a") ? address
                                                                                    : "https://" + address);
    refuse_unless(url && !url->has_login, field, "a web address with no password in it");
  }
}

}  // namespace

const std::vector<Provider>& providers() {
  static const std::vector<Provider> all{
      {"s3",
       "Amazon S3",
       {"accessKeyId", "region", "bucket", "prefix"},
       {"secretAccessKey"},
       {"accessKeyId", "region", "bucket", "secretAccessKey"}},
      {"s3-compatible",
       "S3-compatible storage",
       {"accessKeyId", "region", "bucket", "prefix", "vendor", "endpoint"},
       {"secretAccessKey"},
       {"accessKeyId", "bucket", "endpoint", "secretAccessKey"}},
      {"sftp", "SFTP", {"host", "port", "user", "hostKey", "path"}, {"pass", "keyPem"}, {"host", "user"}},
      {"ftp", "FTP", {"host", "port", "user", "tls", "path"}, {"pass"}, {"host", "user", "pass"}},
      {"webdav", "WebDAV", {"url", "vendor", "user", "path"}, {"pass"}, {"url"}},
      {"rclone", "Any storage of rclone's", {}, {}, {"type"}},
  };
  return all;
}

const Provider& provider_named(const std::string& name) {
  const auto found = std::ranges::find(providers(), name, &Provider::name);
  if (found != providers().end()) return *found;
  throw Error(
      400, fmt::format(
               "provider must be one of {}.",
               join(texts_of(array_from(providers(), [](const Provider& one) { return one.name; })), ", ")));
}

void check_storage(const Settings& settings, const host::Host& host, Object& definition) {
  const Provider& provider = provider_named(text_of(at(definition, "provider")));
  Object config = checked_fields(at(definition, "config"), provider.config, "config");
  const Object secrets = checked_fields(at(definition, "secrets"), provider.secrets, "secrets");
  for (const auto& name : provider.required) {
    const bool is_secret = contains(provider.secrets, name);
    if (!(is_secret ? secrets : config).contains(name)) {
      throw Error(400, fmt::format("{}.{} is required for {}.", is_secret ? "secrets" : "config", name,
                                   provider.name));
    }
  }
  if (at(config, "tls") == "true" || at(config, "tls") == "false") {
    config["tls"] = at(config, "tls") == "true" ? "explicit" : "none";
  }
  check_values(provider.name, config);

  if (provider.name == "sftp") {
    if (secrets.empty()) throw Error(400, "secrets.pass or secrets.keyPem is required for sftp.");
    const bool is_given = config.contains("hostKey");
    if (!is_given) require_reachable(settings, config);
    const Strings keys = keys_in(
        text_of(is_given ? config["hostKey"]
                         : host.call("offsite.host_keys",
                                     {{"host", config["host"]}, {"port", value_or(config, "port", "22")}})));
    if (keys.empty()) {
      throw Error(400,
                  is_given ? "config.hostKey holds no public key."
                           : "The SFTP server does not answer, so its key cannot be learnt.",
                  "Check host and port, or give the lines that ssh-keyscan prints as config.hostKey.");
    }
    config["hostKey"] = join(keys, "\n");
  }
  assign(definition, {{"config", config}, {"secrets", secrets}});
}

Object remote_for(const Settings& settings, std::int64_t id, const Object& definition) {
  const std::string provider = text_of(at(definition, "provider"));
  const Json& config = at(definition, "config");
  const Object& secrets = members_of(at(definition, "secrets"));
  require_reachable(settings, config);

  Object remote{{"id", id},
                {"passphrase", at(definition, "cryptPassword")},
                {"bandwidth", at(definition, "bwlimit")},
                {"path", text_of(at(config, "path"))}};
  Object options = provider == "rclone"
                       ? members_of(config)
                       : pick(members_of(config), {"host", "port", "user", "url", "region", "endpoint"});
  options.erase("path");
  options.emplace("type", provider.starts_with("s3") ? "s3" : provider);
  if (provider == "rclone") {
    assign(options, secrets);
  } else {
    remote["obscured"] = pick(secrets, {"pass"});
  }
  if (provider.starts_with("s3")) {
    // A key that is held to its bucket may not ask whether that exists.
    assign(options, {{"provider", provider == "s3" ? "AWS" : value_or(config, "vendor", "Other")},
                     {"access_key_id", at(config, "accessKeyId")},
                     {"secret_access_key", at(secrets, "secretAccessKey")},
                     {"no_check_bucket", true}});
    remote["path"] =
        trim(text_of(at(config, "bucket")) + "/" + trim(text_of(at(config, "prefix")), "/"), "/");
  }
  if (provider == "webdav") options["vendor"] = value_or(config, "vendor", "other");
  if (provider == "ftp" && at(config, "tls") != "none") {
    options[at(config, "tls") == "implicit" ? "tls" : "explicit_tls"] = true;
  }
  if (provider == "sftp") {
    // Many such servers have no shell, in which rclone would look for checksum programs.
    assign(options, {{"shell_type", "none"}, {"disable_hashcheck", true}});
    if (secrets.contains("keyPem")) {
      options["key_pem"] = replace_all(text_of(at(secrets, "keyPem")), "\n", "\\n");
    }
    std::string known;
    for (const auto& key : keys_in(text_of(at(config, "hostKey")))) {
      known += fmt::format("[{}]:{} {}\n", text_of(at(config, "host")), value_or(config, "port", "22"), key);
    }
    remote["knownHosts"] = known;
  }
  remote["options"] = options;
  return remote;
}

}  // namespace platen::hosting
