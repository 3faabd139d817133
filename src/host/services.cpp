// Bringing the shared services up and down.
#include <fcntl.h>
#include <sys/file.h>

#include "host/actions.h"
#include "host/checks.h"
#include "host/database.h"
#include "host/firewall.h"
#include "host/limits.h"
#include "host/scratch.h"
#include "host/supervisor.h"

namespace platen::host {
namespace {

namespace fs = std::filesystem;

/// Starts runit, and with it each service that is meant to run, and waits for the database. With {unlessDown}
/// it leaves a machine alone that `platen down` has stopped. Gives whether they are up.
Json bring_up(const Machine& machine, const Object& arguments, const Streams& streams) {
  const Path marker = machine.folder / "down";
  if (is_true(at(arguments, "unlessDown")) && fs::exists(marker)) return false;
  require_programs();
  make_folder(machine.folder);
  const Descriptor lock = lock_file(machine.folder / "services.lock", LOCK_EX);
  fs::remove(marker);
  for (const Path& folder : {machine.sites(), machine.tools()}) make_folder(folder);
  make_folder(machine.home_of("mail") / "run", mail_user);
  if (machine.has_backup_root()) {
    make_folder(machine.backups());
    machine.hold_backups();  // Its file must be there before the disk can fill up.
    Scratch::sweep(machine);
  }

  close_mail_port(machine);
  const Service database = define_database(machine, streams.cancelled);
  database.start();
  if (!supervisor_lives(machine)) {
    fs::remove(machine.folder / "cgroups.json");
    ControlGroups::of(machine).remember(machine);
    start_supervisor(machine);
  }
  database.start(database_socket(machine), streams.cancelled);
  return true;
}

Json bring_down(const Machine& machine, const Object& /*arguments*/, const Streams& /*streams*/) {
  if (!fs::exists(machine.folder)) return nullptr;
  const Descriptor lock = lock_file(machine.folder / "services.lock", LOCK_EX);
  // Stopping must work on a full disk too.
  const Descriptor marker(creat((machine.folder / "down").c_str(), 0600));
  stop_supervisor(machine);
  open_mail_port(machine);
  ControlGroups::of(machine).remove("");
  return nullptr;
}

/// Stops them for good, and erases the secrets that they were given. Sites and backups stay.
Json retire(const Machine& machine, const Object& arguments, const Streams& streams) {
  bring_down(machine, arguments, streams);
  for (const char* name : {"services", "caddy", "ftp", "mail", "opendkim"})
    remove_tree(machine.folder / name);
  return nullptr;
}

}  // namespace

void add_service_actions(Actions& actions) {
  actions["services.up"] = bring_up;
  actions["services.down"] = bring_down;
  actions["services.retire"] = retire;
}

}  // namespace platen::host
