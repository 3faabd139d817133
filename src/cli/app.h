#pragma once

#include <filesystem>

#include "gate/caller.h"
#include "gate/services.h"

namespace platen::cli {

/// The program's parts, wired together over one data folder.
struct App {
  /// Makes the folder and its store if they are missing.
  explicit App(const std::filesystem::path& data_folder);

  /// A caller on this machine, held to the site `slug` unless that is empty.
  gate::Caller local_caller(const std::string& name, access::Level level, const std::string& slug,
                            const Strings& folders = {}) const;

  std::filesystem::path folder;
  Settings settings;
  store::Database database{folder / "platen.db"};
  SecretBox secrets{folder / "secret.key"};
  http::Client http{settings};
  access::Keys keys{database};
  sites::Sites sites{database, secrets};
  sites::Connections connections{http, settings};
  changes::Journal journal{database, settings};
  gate::Services services{settings, http, keys, sites, connections, journal};
};

/// The XDG data folder for Platen.
std::filesystem::path default_data_folder();

}  // namespace platen::cli
