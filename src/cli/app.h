#pragma once

#include <filesystem>

#include "jobs/runner.h"
#include "panel/call.h"

namespace platen::cli {

/// The program's parts, wired together over one data folder.
struct App {
  /// Makes the folder and its store if they are missing.
  explicit App(const std::filesystem::path& data_folder);

  /// A caller on this machine, held to the site `slug` unless that is empty.
  gate::Caller local_caller(const std::string& name, access::Level level, const std::string& slug,
                            const Strings& folders = {}) const;
  /// Runs the stored jobs for as long as it lasts, unless another process does.
  jobs::Runner job_runner(jobs::Runner::Tenure tenure);
  void tidy();

  std::filesystem::path folder;
  Settings settings;
  store::Database database{folder / "platen.db"};
  SecretBox secrets{folder / "secret.key"};
  http::Client http{settings};
  access::Keys keys{database};
  sites::Sites sites{database, secrets};
  sites::Connections connections{http, settings};
  changes::Journal journal{database, settings};
  jobs::Queue queue{database, secrets, folder / "jobs.bell"};
  access::Accounts accounts{database, secrets};
  access::OauthClients clients{database, http};
  access::OauthGrants grants{database, keys};
  gate::Approvals approvals{database, secrets, queue};
  gate::Services services{settings, http, keys, sites, connections, journal, accounts, grants, approvals};

  host::Host host;
  hosting::Records records{database};
  hosting::Backups backups{database};
  hosting::Catalog catalog{database, folder / "plugins"};
  hosting::Preferences preferences{database, secrets};
  gate::Audit audit{database};
  hosting::Platform platform{settings,    database, secrets,     http,   sites,
                             connections, journal,  host,        queue,  records,
                             backups,     catalog,  preferences, folder, [this] { tidy(); }};
  jobs::Types job_types = hosting::job_types(platform);

  panel::Services panel{services, platform, job_types, audit, clients};
};

/// The XDG data folder for Platen.
std::filesystem::path default_data_folder();

}  // namespace platen::cli
