// The way to a machine. Each request is one run of a command, which reads the request from its standard
// input and answers on its standard output, so the command may also be ssh, or a sandbox.
#pragma once

#include <functional>
#include <string>

#include "base/json.h"
#include "base/process.h"

namespace platen::host {

class Host {
 public:
  /// Runs the command once, and gives its exit code.
  using Way = std::function<int(const Streams&)>;

  explicit Host(Way way) : way_(std::move(way)) {}
  explicit Host(Command command)
      : way_([fixed = std::move(command)](const Streams& streams) { return run_command(fixed, streams); }) {}

  /// The result of an action; actions.cpp lists them. An Error on the other side is thrown here, whole.
  Json call(const std::string& action, const Object& arguments = {}, const Streams& streams = {}) const;

 private:
  Way way_;
};

using Answerer =
    std::function<Json(const std::string& action, const Object& arguments, const Streams& streams)>;

/// The other end of Host::call(): answers one request. It is cancelled by SIGTERM, or when nobody listens any
/// more, and input that was cut short is an Error.
void answer_request(const Answerer& answerer);

}  // namespace platen::host
