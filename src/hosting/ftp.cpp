#include "hosting/ftp.h"

#include <crypt.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "hosting/dns/wildcard.h"
#include "hosting/servers/applying.h"

namespace platen::hosting {
namespace {

using store::number_in;
using store::text_in;

const Strings pausing_types{"backup.restore", "site.move", "wp.bulkTask", "wp.coreUpdate"};

Object wishes_for(const Platform& platform, const Server& server) {
  Array sites;
  for (const auto& row : platform.database.run("SELECT DISTINCT site_id FROM ftp_users JOIN hosted_sites "
                                               "USING (site_id) WHERE server_id = $1 ORDER BY 1",
                                               {server.id})) {
    const auto site = platform.records.find(number_in(row, "site_id"));
    if (!site || !site->is_whole() || is_ftp_paused(platform, *site)) continue;
    Array logins;
    for (const FtpUser& user : ftp_users_of(platform, site->id)) {
      if (user.is_expired()) continue;
      logins.emplace_back(Object{{"username", user.username},
                                 {"hash", user.password_hash},
                                 {"folder", user.folder},
                                 {"expiresAt", or_null(user.expires_at)}});
    }
    sites.emplace_back(site->on_host({{"logins", logins}}));
  }
  const Settings& settings = platform.settings;
  const Object wildcard = wildcard_of(platform, server);
  return {{"wanted", has_ftp_users(platform, server.id)},
          {"sites", sites},
          {"address", server.is_public() ? "0.0.0.0" : "127.0.0.1"},
          {"publicIp", server.is_public() ? server.public_ip : ""},
          {"sftpPort", settings.sftp_port},
          {"ftpsPort", settings.ftps_port},
          {"passivePort", settings.passive_port},
          {"certificate", text_of(at(wildcard, "certificate")) + text_of(at(wildcard, "key"))}};
}

/// Leaves what fails pending.
void let_in_again(const Platform& platform, jobs::Run& run, std::int64_t earlier_server_id) {
  try {
    run.remember("ftpPaused", false);
    const std::set servers{platform.records.get(run.job().site_id).server_id, earlier_server_id};
    for (const auto id : servers) mark_pending(platform, id, "ftp");
    for (const auto id : servers) apply_ftp(platform, id);
  } catch (const Error& error) {
    run.warn("The site's SFTP and FTPS logins come back later.", error);
  }
}

jobs::Work pausing(const Platform& platform, jobs::Work work) {
  return [&platform, inner = std::move(work)](jobs::Run& run) {
    if (ftp_users_of(platform, run.job().site_id).empty()) return inner(run);
    const auto server_id = platform.records.get(run.job().site_id).server_id;
    const std::shared_ptr<void> afterwards(nullptr, [&](void*) { let_in_again(platform, run, server_id); });
    run.remember("ftpPaused", true);
    try {
      apply_ftp(platform, server_id);
    } catch (const Error& error) {
      if (is_unreachable(error)) throw;
      run.warn("The SFTP and FTPS service does not run.", error);
    }
    return inner(run);
  };
}

}  // namespace

std::vector<FtpUser> ftp_users_of(const Platform& platform, std::int64_t site_id) {
  std::vector<FtpUser> users;
  for (const auto& row :
       platform.database.run("SELECT * FROM ftp_users WHERE site_id = $1 ORDER BY username", {site_id})) {
    users.push_back({number_in(row, "id"), site_id, text_in(row, "username"), text_in(row, "password_hash"),
                     text_in(row, "folder"), integer_of(at(row, "expires_at")), number_in(row, "created_at"),
                     text_in(row, "created_by")});
  }
  return users;
}

bool has_ftp_users(const Platform& platform, std::int64_t server_id) {
  return platform.database
      .number("SELECT 1 FROM ftp_users JOIN hosted_sites USING (site_id) WHERE server_id = $1 LIMIT 1",
              {server_id})
      .has_value();
}

std::string hash_ftp_password(const std::string& password) {
  std::array<char, CRYPT_GENSALT_OUTPUT_SIZE> salt{};
  const auto work = std::make_unique<crypt_data>();
  crypt_gensalt_rn("$y$", 0, nullptr, 0, salt.data(), salt.size());
  const char* hash = crypt_rn(password.c_str(), salt.data(), work.get(), sizeof *work);
  if (hash == nullptr) throw Error(400, "The password is over 511 bytes.");
  return hash;
}

void save_ftp_user(const Platform& platform, const Site& site, FtpUser& user) {
  platform.database.transaction([&] {
    mark_pending(platform, site.server_id, "ftp");
    if (user.id != 0) {
      platform.database.run(
          "UPDATE ftp_users SET password_hash = $2, folder = $3, expires_at = $4 WHERE id = $1",
          {user.id, user.password_hash, user.folder, user.expires_at});
      return;
    }
    const auto id = platform.database.number(
        "INSERT INTO ftp_users (site_id, username, password_hash, folder, expires_at, created_at, "
        "created_by) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING RETURNING id",
        {site.id, user.username, user.password_hash, user.folder, user.expires_at, user.created_at,
         user.created_by});
    if (!id) throw Error(409, fmt::format("The name {} is taken.", user.username), "Choose another.");
    user.id = *id;
  });
}

void remove_ftp_user(const Platform& platform, const Site& site, const FtpUser& user) {
  platform.database.transaction([&] {
    mark_pending(platform, site.server_id, "ftp");
    platform.database.run("DELETE FROM ftp_users WHERE id = $1", {user.id});
  });
}

bool is_ftp_paused(const Platform& platform, const Site& site) {
  return std::ranges::any_of(platform.jobs.active(site.id), [](const jobs::Job& job) {
    return job.status == jobs::Status::running && contains(pausing_types, job.type) &&
           at(job.progress, "ftpPaused") == true;
  });
}

void apply_ftp(const Platform& platform, std::int64_t server_id) {
  applying(platform, server_id, "ftp", [&] {
    const Place place = platform.on(server_id);
    Object wishes = wishes_for(platform, platform.servers.get(server_id));
    wishes["starts"] =
        is_true(at(wishes, "wanted")) && is_true(place.call("services.up", {{"unlessDown", true}}));
    place.call("ftp.configure", wishes);
  });
}

void pause_ftp_during(jobs::Types& types, const Platform& platform) {
  for (jobs::Type& type : types) {
    if (!contains(pausing_types, type.name)) continue;
    type.work = pausing(platform, type.work);
    if (type.recover) type.recover = pausing(platform, type.recover);
  }
}

}  // namespace platen::hosting
