#pragma once

#include <filesystem>

#include "jobs/runner.h"
#include "panel/call.h"

namespace platen::cli {

/// What `platen database move` leaves in the data folder.
inline constexpr const char* moved_store = "platen.db.moved";

/// Throws a 409 Error if the settings would lead to an empty store beside one that is in use.
store::Location store_location(const std::filesystem::path& data_folder, const Settings& settings);

/// The program's parts, wired together over one data folder.
struct App {
  /// Makes the folder and its store if they are missing.
  explicit App(const std::filesystem::path& data_folder);

  /// A caller on this machine, held to the site `slug` unless that is empty.
  gate::Caller local_caller(const std::string& name, access::Level level, const std::string& slug,
                            const Strings& folders = {}) const;
  /// Runs the stored jobs for as long as it lasts, unless another process does.
  jobs::Runner job_runner(jobs::Tenure tenure);
  void tidy();
  bool may_schedule(std::int64_t key_id);

  std::filesystem::path folder;
  Settings settings;
  store::Database database{store_location(folder, settings)};
  SecretBox secrets{folder / "secret.key"};
  hosting::Preferences preferences{database, secrets};
  hosting::Servers servers;
  http::Client http{settings, [this](const std::string& via) { return servers.tunnel_for(via); }};
  access::Keys keys{database};
  sites::Sites sites{database, secrets};
  sites::Connections connections{http, settings};
  changes::Journal journal{database, settings};
  jobs::Queue queue{database, secrets};
  access::Accounts accounts{database, secrets};
  access::OauthClients clients{database, http};
  access::OauthGrants grants{database, keys};
  gate::Approvals approvals{database, secrets, queue};
  gate::Services services{settings, http, keys, sites, connections, journal, accounts, grants, approvals};

  hosting::Records records{database, secrets};
  hosting::Backups backups{database};
  hosting::Catalog catalog{database};
  gate::Audit audit{database};
  hosting::Platform platform{settings,
                             database,
                             secrets,
                             http,
                             sites,
                             connections,
                             journal,
                             servers,
                             queue,
                             records,
                             backups,
                             catalog,
                             preferences,
                             folder,
                             [this](std::int64_t key_id) { return may_schedule(key_id); },
                             [this] { tidy(); }};
  jobs::Types job_types = hosting::job_types(platform);

  panel::Services panel{services, platform, job_types, audit, clients};
};

/// The XDG data folder for Platen; or for root, unless that is in use, the package's.
std::filesystem::path default_data_folder();

}  // namespace platen::cli
