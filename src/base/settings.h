#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "base/text.h"

namespace platen {

/// What platen.toml and the environment can set. describe_settings() says what each one means.
struct Settings {
  bool offline = false;

  std::string listen = "127.0.0.1:7780";
  std::string url;
  bool behind_proxy = false;
  Strings hosts;
  Strings origins;

  bool legacy = false;
  Strings namespaces{"blu/", "woocommerce/", "platen/"};
  Strings categories{"blu-mcp", "woocommerce-rest"};
  Strings read_routes;

  Strings upload_folders;
  std::int64_t upload_megabytes = 64;

  std::int64_t timeout_seconds = 45;
  std::string ca_folder = "/etc/ssl/certs";

  std::int64_t journal_days = 90;
  std::int64_t journal_megabytes = 1024;

  std::string wordpress = "https://wordpress.org/latest.tar.gz";
  std::string wp_cli = "https://github.com/wp-cli/wp-cli/releases/download/v2.12.0/wp-cli-2.12.0.phar";
  std::string domain = "localhost";
  std::int64_t http_port = 7781;
  std::int64_t https_port = 443;
  std::string acme_directory = "https://acme-v02.api.letsencrypt.org/directory";
  std::string acme_root;
  std::int64_t sftp_port = 2222;
  std::int64_t ftps_port = 2121;
  std::int64_t passive_port = 61000;
  std::string resolver;
  std::string cloudflare = "https://api.cloudflare.com/client/v4";

  std::string database_url;

  std::string wordpress_org = "https://api.wordpress.org";
  std::string vulnerability_feed = "https://www.wpvulnerability.net";
  std::string recipe_catalog;
  std::string recipe_key;
  std::string release_feed;
  std::string release_key;

  std::int64_t request_megabytes = 32;
  std::int64_t request_seconds = 60;
  std::int64_t connections = 2048;
  std::int64_t calls_per_site = 256;
  std::int64_t requests_per_minute = 3000;
  std::int64_t failed_sign_ins_per_minute = 20;

  std::string jwt_key;
  std::string jwt_issuer;
  Strings jwt_audiences;
  Strings jwt_callers;
  std::string jwt_site;
  std::string jwt_level = "read";
};

struct Setting {
  std::string name;  ///< Such as "gateway.legacy".
  std::variant<bool Settings::*, std::int64_t Settings::*, std::string Settings::*, Strings Settings::*>
      member;
  std::string meaning;

  /// Such as "PLATEN_GATEWAY_LEGACY".
  std::string variable() const;
  /// The default, as it is written in TOML.
  std::string default_text() const;
};

const std::vector<Setting>& describe_settings();

/// Reads `file`, if it exists, and then the environment. Throws an Error that names a wrong setting.
Settings load_settings(const std::filesystem::path& file);

/// Rewrites `file` without one of its sections, if it has that.
void remove_section(const std::filesystem::path& file, std::string_view section);

}  // namespace platen
