#include "cli/switching.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "base/descriptor.h"
#include "base/pattern.h"
#include "base/version.h"
#include "cli/app.h"
#include "hosting/releases/self_update.h"
#include "hosting/site_code.h"
#include "store/copying.h"
#include "store/maintenance.h"

namespace platen::cli {
namespace {

namespace fs = std::filesystem;
using hosting::UpdateRecord;

constexpr std::chrono::minutes time_to_come_up{5};

/// Why the new program does not serve from the real store, or "". The maintenance keeps it from doing any
/// work.
std::string trial_failure(const UpdateRecord& record, const fs::path& folder, const Settings& settings) {
  static const Pattern address(R"(Listening on (\S+)\n)");
  Command command{{record.next_program(), "--data", folder, "serve", "--listen", "127.0.0.1:0"}};
  for (char** variable = environ; *variable != nullptr; ++variable)
    command.environment.emplace_back(*variable);
  std::string printed;
  std::string said;
  bool is_up = false;
  const Cancelled is_late = hosting::after(time_to_come_up);
  const auto has_verdict = [&] {
    const auto url = http::Url::parse(address.find(printed).value_or("") + "/api/health");
    if (!url || printed.empty()) return is_late();
    try {
      is_up = http::Client(settings).send({.url = *url}).status == 200;
    } catch (const http::Failure& failure) {
      said += failure.what();
    }
    return true;
  };
  try {
    run_command(
        command,
        {.output = append_to(printed, 4000), .errors = append_to(said, 1000), .cancelled = has_verdict});
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): that is how a trial ends.
  }
  return is_up ? "" : trim("The new release did not come up. " + valid_utf8(said));
}

void put_back(UpdateRecord& record, const store::Location& location, const std::string& cause) {
  store::load_copy(record.snapshot(), location);
  record.fail(cause + " The data is as it was before.");
}

void try_release(UpdateRecord& record, const fs::path& folder, const Settings& settings) {
  const store::Location location = store_location(folder, settings);
  try {
    fs::remove(record.snapshot());
    store::save_copy(location, record.snapshot());
    fs::copy_file(record.program(), record.earlier_program(), fs::copy_options::overwrite_existing);
    run_or_throw("write the snapshot to the disk", {{"sync", record.snapshot(), record.earlier_program()}});
    record.note("trying", "A snapshot of the store is kept. Trying the new release.");
  } catch (const std::exception& failure) {
    record.fail(failure.what());
    return;
  }
  std::string failure = trial_failure(record, folder, settings);
  std::error_code refusal;
  if (failure.empty()) fs::rename(record.next_program(), record.program(), refusal);
  if (refusal) failure = fmt::format("The program cannot be replaced: {}.", refusal.message());
  if (!failure.empty()) put_back(record, location, failure);
}

[[noreturn]] void start_again(const fs::path& program) {
  std::ifstream own_words("/proc/self/cmdline");
  Strings words;
  for (std::string word; std::getline(own_words, word, '\0');) words.push_back(word);
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  throw system_failure("start " + program.string());
}

}  // namespace

void switch_release(const fs::path& data_folder) {
  UpdateRecord record(data_folder);
  const std::string phase = record.phase();
  // The program on trial comes here too.
  if ((phase != "ready" && phase != "trying") || hosting::installed_program() != record.program()) return;
  const Settings settings = load_settings(data_folder / "platen.toml");
  if (phase == "ready") {
    try_release(record, data_folder, settings);
  } else if (record.get("to") == Json(version())) {
    record.note("switched", fmt::format("Platen {} is running.", version()));
  } else {
    put_back(record, store_location(data_folder, settings), "Platen stopped while it tried the new release.");
  }
  if (!record.is_running()) {
    store::Database database(store_location(data_folder, settings));
    store::end_maintenance(database);
  }
  if (phase == "ready") start_again(record.program());
}

}  // namespace platen::cli
