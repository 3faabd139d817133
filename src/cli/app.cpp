#include "cli/app.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "base/files.h"
#include "base/process.h"
#include "cli/approval_job.h"
#include "hosting/servers/enrolment.h"

namespace platen::cli {
namespace {

std::filesystem::path made_private(const std::filesystem::path& folder) {
  make_private_folder(folder);
  return std::filesystem::canonical(folder);
}

std::filesystem::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// This program again, with the settings that the environment gave it.
Command host_command(const std::filesystem::path& folder) {
  Command command{{own_program(), "--data", folder, "host"}};
  Strings passed_on{"https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"};
  for (const Setting& setting : describe_settings()) {
    if (setting.name != "database.url") passed_on.push_back(setting.variable());
  }
  for (const auto& name : passed_on) {
    if (const char* value = std::getenv(name.c_str())) command.environment.push_back(name + "=" + value);
  }
  return command;
}

/// A Platen with another key could read no secret, and would write ones that no other can.
void check_secret_key(App& app) {
  if (app.preferences.get("sealedProof").is_null()) {
    app.database.transaction([&] {
      if (app.preferences.get("sealedProof").is_null())
        app.preferences.set({{"sealedProof", app.secrets.seal("proof")}});
    });
  }
  if (app.secrets.open(text_of(app.preferences.get("sealedProof")))) return;
  throw Error(
      409, "The store's secrets are encrypted with a key that this data folder does not have.",
      fmt::format("Copy secret.key from the first Platen's data folder to {}. If it is lost for good, run "
                  "`platen database move --back` on the first server.",
                  app.folder.string()));
}

}  // namespace

store::Location store_location(const std::filesystem::path& data_folder, const Settings& settings) {
  store::Location location{data_folder / "platen.db", settings.database_url};
  const bool has_file = std::filesystem::exists(location.file);
  if (!location.url.empty() && has_file) {
    throw Error(409, "database.url is set, but the store is in the data folder.",
                "Run `platen database move`, or take the setting out.");
  }
  if (location.url.empty() && !has_file && std::filesystem::exists(data_folder / "folder.id")) {
    throw Error(409, "This data folder's store is in PostgreSQL, but database.url is not set.",
                "Set it in platen.toml.");
  }
  return location;
}

App::App(const std::filesystem::path& data_folder)
    : folder(made_private(data_folder)),
      settings(load_settings(folder / "platen.toml")),
      servers(database, preferences, settings, folder, host_command(folder)) {
  if (database.is_shared()) check_secret_key(*this);
  catalog.adopt_zips(folder / "plugins");
  sites.seal_visitor_passwords();
  job_types.push_back(approval_job(panel));
}

jobs::Runner App::job_runner(jobs::Tenure tenure) {
  return {queue, job_types, tenure, hosting::workplaces(platform)};
}

void App::tidy() {
  approvals.expire();
  audit.remove_before(now() - millis(std::chrono::days(preferences.number("apiActivityRetentionDays"))));
}

bool App::may_schedule(std::int64_t key_id) {
  const auto key = keys.find(key_id);
  return key && key->state() == "active" && key->level != access::Level::read && !key->sites;
}

gate::Caller App::local_caller(const std::string& name, access::Level level, const std::string& slug,
                               const Strings& folders) const {
  gate::Caller caller{
      .id = name, .name = name, .level = level, .upload_folders = united(folders, settings.upload_folders)};
  if (!slug.empty()) caller.sites = std::set{sites.get(slug).id};
  return caller;
}

std::filesystem::path default_data_folder() {
  const auto data = from_environment("XDG_DATA_HOME");
  auto own = data.is_absolute() ? data / "platen" : from_environment("HOME") / ".local/share/platen";
  std::filesystem::path packaged = hosting::Server().folder;
  if (geteuid() == 0 && !std::filesystem::exists(own) && std::filesystem::exists(packaged)) return packaged;
  if (own.is_absolute()) return own;
  throw Error(400, "There is no home folder to keep data in.", "Name a folder with --data or PLATEN_DATA.");
}

}  // namespace platen::cli
