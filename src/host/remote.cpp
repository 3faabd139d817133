#include "host/remote.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>
#include <sys/file.h>

#include "base/descriptor.h"
#include "base/files.h"
#include "host/checks.h"

namespace platen::host {
namespace {

std::string variable(std::string_view option, const std::string& value) {
  return fmt::format("RCLONE_CONFIG_DESTINATION_{}={}", boost::algorithm::to_upper_copy(std::string(option)),
                     value);
}

}  // namespace

Remote::Remote(const Machine& machine, const Object& arguments, Cancelled cancelled)
    : remote_(at(arguments, "remote")),
      cancelled_(std::move(cancelled)),
      home_(machine.folder / "offsite" / std::to_string(integer_of(at(remote_, "id")).value())),
      address_("destination:" + text_of(at(remote_, "path"))) {
  require_program("restic", "restic");
  require_program("rclone", "rclone");
  make_folder(home_ / "cache");
  lock_ = lock_file(home_ / "lock", LOCK_EX);

  environment_ = {"RESTIC_PASSWORD=" + text_of(at(remote_, "passphrase")),
                  "RCLONE_CONFIG=/dev/null",
                  "RCLONE_CONTIMEOUT=15s",
                  "RCLONE_TIMEOUT=2m",
                  "RCLONE_RETRIES=1",
                  "RCLONE_LOW_LEVEL_RETRIES=2"};
  if (!is_blank(at(remote_, "bandwidth"))) {
    environment_.push_back("RCLONE_BWLIMIT=" + text_of(at(remote_, "bandwidth")));
  }
  for (const auto& [name, value] : members_of(at(remote_, "options"))) {
    environment_.push_back(variable(name, text_of(value)));
  }
  for (const auto& [name, value] : members_of(at(remote_, "obscured"))) {
    environment_.push_back(variable(name, trim(output_of("run rclone", {{"rclone", "obscure", "-"}},
                                                         {.input = source_of(text_of(value))}))));
  }
  if (!is_blank(at(remote_, "knownHosts"))) {
    write_file(home_ / "cache/known_hosts", text_of(at(remote_, "knownHosts")));
    environment_.push_back(variable("known_hosts_file", "/cache/known_hosts"));
  }
  if (at(remote_, "options", "type") == "local") address_ = "destination:/destination";
}

void Remote::run(const std::string& attempt, const Strings& words, Sandbox sandbox, Streams streams) const {
  sandbox.with_network()
      .share(home_ / "cache", "/cache")
      .with({"--hostname", "platen"})
      .show("/etc/passwd", "/etc/passwd");
  if (at(remote_, "options", "type") == "local") sandbox.share(text_of(at(remote_, "path")), "/destination");
  streams.cancelled = cancelled_;
  try {
    run_or_throw(attempt, sandbox.command({words, environment_}), streams);
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    const std::string said = text_of(at(error.details(), "output"));
    if (contains(said, "wrong password")) {
      throw Error(409, "The passphrase does not open the backups at the destination.",
                  "Give the one that they were made with, or choose an empty folder.");
    }
    if (contains(said, "key mismatch")) {
      throw Error(502, "The server's key is not one in hostKey.",
                  "If it is your server, give every line that ssh-keyscan prints for it.");
    }
    throw Error(502, fmt::format("Cannot {}.", attempt), "Test the destination, and check its settings.")
        .with(error.details());
  }
}

std::string Remote::rclone(const std::string& attempt, Strings words, const std::string& input) const {
  for (auto& word : words) {
    if (word.starts_with("DESTINATION")) {
      word = address_.ends_with(':') ? address_ + trim(word.substr(11), "/") : address_ + word.substr(11);
    }
  }
  words.insert(words.begin(), "rclone");
  std::string output;
  run(attempt, words, Sandbox::caretaker(),
      {.input = source_of(input), .output = append_to(output, megabyte)});
  return output;
}

void Remote::restic(const std::string& attempt, const Strings& words, Sandbox sandbox,
                    const Sink& output) const {
  const Strings program{"restic", "--repo=rclone:" + address_, "--cache-dir=/cache", "--quiet"};
  try {
    run(attempt, united(program, words), sandbox, {.output = output});
  } catch (const Error& error) {
    if (!contains(text_of(at(error.details(), "output")), "already locked")) throw;
    // This removes only the locks that restic knows to be dead, as another Platen may use the destination
    // too.
    run(attempt, united(program, {"unlock"}), Sandbox::caretaker(), {});
    run(attempt, united(program, words), std::move(sandbox), {.output = output});
  }
}

void Remote::copy_to(const Repository& repository, const std::string& snapshot) const {
  // A password file takes the place of RESTIC_PASSWORD, which leaves that for the source.
  Sandbox sandbox = Sandbox::caretaker();
  run("fetch the backup",
      {"restic", "--repo=/repository", "--password-file=/password", "--cache-dir=/cache", "--quiet", "copy",
       "--no-lock", "--from-repo=rclone:" + address_, "--from-password-command=printenv RESTIC_PASSWORD",
       snapshot},
      repository.show_to(sandbox), {});
}

bool Remote::exists() const {
  // Servers have no one way to say that a folder is missing.
  rclone("reach the destination", {"mkdir", "DESTINATION"});
  return contains(split(rclone("list the destination", {"lsf", "--files-only", "DESTINATION"}), "\n"),
                  "config");
}

Array Remote::snapshots() const {
  std::string listed;
  restic("list the destination's backups", {"snapshots", "--json", "--no-lock"}, Sandbox::caretaker(),
         append_to(listed, 64 * megabyte));
  return items_of(parse_json(listed));
}

}  // namespace platen::host
