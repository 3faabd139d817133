#pragma once

#include <filesystem>

#include "changes/journal.h"
#include "hosting/backups.h"
#include "hosting/catalog.h"
#include "hosting/preferences.h"
#include "hosting/servers/servers.h"
#include "hosting/site.h"
#include "jobs/run.h"
#include "sites/connection.h"

namespace platen::hosting {

/// The long-lived parts that hosting works with. All are safe to share between threads.
struct Platform {
  const Settings& settings;
  store::Database& database;
  const SecretBox& secrets;
  http::Client& http;
  sites::Sites& sites;
  sites::Connections& connections;
  changes::Journal& journal;
  Servers& servers;
  jobs::Queue& jobs;
  Records& records;
  Backups& backups;
  Catalog& catalog;
  Preferences& preferences;
  const std::filesystem::path& data_folder;
  std::function<bool(std::int64_t)>
      may_schedule;               ///< Whether the key with this id could make a schedule now.
  std::function<void()> tidy;     ///< The housekeeping of the layers above.
  std::function<void()> restart;  ///< Has the server switch to an update that is ready. Only a server has it.

  Place on(std::int64_t server_id) const { return {servers, server_id}; }
  Place on(const Site& site) const { return on(site.server_id); }
  Place on(const Backup& backup) const { return on(backup.server_id); }
};

/// Every kind of job. `platform` must outlive them.
jobs::Types job_types(const Platform& platform);

/// A job's work, from a function that also takes the platform.
jobs::Work bound(const Platform& platform, Json (*work)(const Platform&, jobs::Run&));

/// The order of a job that Platen starts by itself.
jobs::Order own_order(std::string type = {}, std::string summary = {});
/// The order, for this site.
jobs::Order for_site(jobs::Order order, const Site& site);

// One for each subject's file.
void add_backup_jobs(jobs::Types& types, const Platform& platform);
void add_command_jobs(jobs::Types& types, const Platform& platform);
void add_component_jobs(jobs::Types& types, const Platform& platform);
void add_copying_jobs(jobs::Types& types, const Platform& platform);
void add_creation_jobs(jobs::Types& types, const Platform& platform);
void add_deletion_jobs(jobs::Types& types, const Platform& platform);
void add_domain_jobs(jobs::Types& types, const Platform& platform);
void add_drill_jobs(jobs::Types& types, const Platform& platform);
void add_erasing_jobs(jobs::Types& types, const Platform& platform);
void add_file_jobs(jobs::Types& types, const Platform& platform);
void add_life_cycle_jobs(jobs::Types& types, const Platform& platform);
void add_offsite_jobs(jobs::Types& types, const Platform& platform);
void add_php_jobs(jobs::Types& types, const Platform& platform);
void add_recipe_jobs(jobs::Types& types, const Platform& platform);
void add_recovery_jobs(jobs::Types& types, const Platform& platform);
void add_restore_jobs(jobs::Types& types, const Platform& platform);
void add_scan_jobs(jobs::Types& types, const Platform& platform);
void add_letter_jobs(jobs::Types& types, const Platform& platform);
void add_schedule_jobs(jobs::Types& types, const Platform& platform);
void add_update_jobs(jobs::Types& types, const Platform& platform);
void add_move_jobs(jobs::Types& types, const Platform& platform);
void add_self_update_jobs(jobs::Types& types, const Platform& platform);
void add_server_jobs(jobs::Types& types, const Platform& platform);
void add_wildcard_jobs(jobs::Types& types, const Platform& platform);

}  // namespace platen::hosting
