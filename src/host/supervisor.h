// The long-running programs of a machine. runit keeps them alive, apart from Platen.
#pragma once

#include "base/descriptor.h"
#include "base/process.h"
#include "host/machine.h"
#include "host/sockets.h"

namespace platen::host {

bool supervisor_lives(const Machine& machine);
/// Starts runit, and waits until that has started the database.
void start_supervisor(const Machine& machine);
/// Stops every service, the database last, and then runit.
void stop_supervisor(const Machine& machine);

class Service {
 public:
  Service(const Machine& machine, const std::string& name)
      : machine_(machine), name_(name), folder_(machine.services() / name) {}

  /// Sets what it runs, which is a Sandbox's command, and the signal that asks that to end. A new service is
  /// stopped. Returns whether anything changed.
  bool define(const Command& command, const std::string& stop_signal) const;
  bool exists() const;
  bool is_running() const;
  /// Of its first process, while it runs.
  std::optional<std::int64_t> process_id() const;

  /// Keeps it running from now on, after a reboot too.
  void start() const;
  /// The same, and waits until it listens on `socket`. Throws an Error with the end of its log.
  void start(const Path& socket, const Cancelled& cancelled) const;
  void start(const std::function<bool()>& is_ready, const Cancelled& cancelled) const;
  /// Keeps it stopped from now on, and waits until it is.
  void stop() const;
  /// Stops it, and removes it with its log.
  void remove() const;

  Path log_folder() const { return machine_.logs() / name_; }

 private:
  friend void stop_supervisor(const Machine& machine);

  /// Sends one of runsv's commands. False if no runsv is there to take it.
  bool control(std::string_view command) const;
  /// Waits for `ended`, and kills the service if that takes too long.
  void await_end(const std::function<bool()>& ended) const;

  const Machine& machine_;
  std::string name_;
  Path folder_;
};

/// Waits for something that sends no event. Returns whether it happened.
bool within(std::chrono::seconds patience, const std::function<bool()>& happened);

}  // namespace platen::host
