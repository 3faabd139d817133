// The certificates in Caddy's storage.

#include "base/pattern.h"
#include "host/actions.h"
#include "host/logs.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

Path storage_of(const Machine& machine) {
  return machine.home_of("caddy") / "data/caddy/certificates";
}

/// Waits up to {seconds} for a certificate for each of {domains}. Gives {missing, output}: those that have
/// none, and what Caddy says of them.
Json await_certificates(const Machine& machine, const Object& arguments, const Streams& streams) {
  Strings missing = texts_of(at(arguments, "domains"));
  within(std::chrono::seconds(integer_of(at(arguments, "seconds")).value()), [&] {
    if (streams.cancelled()) throw Interrupted();
    std::error_code none_yet;
    for (const auto& issuer : fs::directory_iterator(storage_of(machine), none_yet)) {
      std::erase_if(missing, [&](const std::string& name) {
        return fs::exists(issuer.path() / name / (name + ".json"));
      });
    }
    return missing.empty();
  });
  const auto complaint = [&](const std::string& line) {
    const Json entry = try_parse_json(line).value_or(nullptr);
    // After a challenge has failed, its last word is only that it has no other.
    const std::string cause = text_of(at(entry, "problem", "detail")) + text_of(at(entry, "error"));
    return contains(missing, text_of(at(entry, "identifier"))) && !contains(cause, "no solvers available")
               ? cause
               : "";
  };
  const Strings said =
      last_lines({Service(machine, "caddy").log_folder() / "current"}, missing.size(), complaint);
  return Object{{"missing", array_of(missing)}, {"output", join(said, "\n")}};
}

/// Gives the files of {domains}, by their paths in the storage.
Json read_certificates(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  Object files;
  std::error_code none;
  for (const auto& issuer : fs::directory_iterator(storage_of(machine), none)) {
    for (const auto& name : texts_of(at(arguments, "domains"))) {
      for (const auto& file : fs::directory_iterator(issuer.path() / name, none)) {
        files[file.path().lexically_relative(storage_of(machine)).string()] = small_text(file.path());
      }
    }
  }
  return files;
}

/// Stores such {files}, which come from another server.
Json write_certificates(const Machine& machine, const Object& arguments, const Streams& /*streams*/) {
  static const Pattern three_names(R"(\w[\w.-]*(/\w[\w.-]*){2})");
  for (const auto& [name, content] : members_of(at(arguments, "files"))) {
    if (!three_names.matches(name))
      throw Error(400, "The request to the host names a file that is no certificate.");
    Path folder = machine.home_of("caddy");
    for (const Path& part : "data/caddy/certificates" / Path(std::string(name)).parent_path())
      make_folder(folder /= part, web_user);
    write_file(storage_of(machine) / std::string(name), text_of(content), 0600, web_user);
  }
  return nullptr;
}

}  // namespace

void add_certificate_actions(Actions& actions) {
  actions["certificates.await"] = await_certificates;
  actions["certificates.read"] = read_certificates;
  actions["certificates.write"] = write_certificates;
}

}  // namespace platen::host
