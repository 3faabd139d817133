#include "cli/app.h"

#include <cstdlib>

#include "base/files.h"
#include "base/process.h"
#include "cli/approval_job.h"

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
  for (const Setting& setting : describe_settings()) passed_on.push_back(setting.variable());
  for (const auto& name : passed_on) {
    if (const char* value = std::getenv(name.c_str())) command.environment.push_back(name + "=" + value);
  }
  return command;
}

}  // namespace

App::App(const std::filesystem::path& data_folder)
    : folder(made_private(data_folder)),
      settings(load_settings(folder / "platen.toml")),
      host(host_command(folder)) {
  job_types.push_back(approval_job(panel));
}

jobs::Runner App::job_runner(jobs::Runner::Tenure tenure) {
  return {queue, job_types, folder / "jobs.lock", tenure};
}

void App::tidy() {
  approvals.expire();
  audit.remove_before(now() - millis(std::chrono::days(preferences.number("apiActivityRetentionDays"))));
}

gate::Caller App::local_caller(const std::string& name, access::Level level, const std::string& slug,
                               const Strings& folders) const {
  gate::Caller caller{
      .id = name, .name = name, .level = level, .upload_folders = united(folders, settings.upload_folders)};
  if (!slug.empty()) caller.sites = std::set{sites.get(slug).id};
  return caller;
}

std::filesystem::path default_data_folder() {
  if (const auto data = from_environment("XDG_DATA_HOME"); data.is_absolute()) return data / "platen";
  if (const auto home = from_environment("HOME"); home.is_absolute()) return home / ".local/share/platen";
  throw Error(400, "There is no home folder to keep data in.", "Name a folder with --data or PLATEN_DATA.");
}

}  // namespace platen::cli
