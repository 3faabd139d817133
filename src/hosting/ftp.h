#pragma once

// SFTP and FTPS logins.

#include "hosting/platform.h"

namespace platen::hosting {

struct FtpUser {
  std::int64_t id = 0;
  std::int64_t site_id = 0;
  std::string username;
  std::string password_hash;
  std::string folder;  ///< Below the site's WordPress folder, or "".
  std::optional<Millis> expires_at;
  Millis created_at = 0;
  std::string created_by;

  bool is_expired() const { return expires_at && *expires_at <= now(); }
};

/// By name.
std::vector<FtpUser> ftp_users_of(const Platform& platform, std::int64_t site_id);
bool has_ftp_users(const Platform& platform, std::int64_t server_id);

/// As crypt() makes it, which is what ProFTPD reads.
std::string hash_ftp_password(const std::string& password);

/// With id 0 it is a new one, and a name that is taken is a 409 Error. The server has it after apply_ftp().
void save_ftp_user(const Platform& platform, const Site& site, FtpUser& user);
void remove_ftp_user(const Platform& platform, const Site& site, const FtpUser& user);

/// Whether a job that replaces the site's files, or may, is running.
bool is_ftp_paused(const Platform& platform, const Site& site);

/// Gives a server the logins of its sites, and ends the sessions of each site whose logins have changed.
void apply_ftp(const Platform& platform, std::int64_t server_id);

/// Makes those jobs shut their site's logins out while they run.
void pause_ftp_during(jobs::Types& types, const Platform& platform);

}  // namespace platen::hosting
