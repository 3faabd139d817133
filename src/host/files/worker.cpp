#include "host/files/worker.h"

#include <sys/stat.h>

#include "host/host.h"

namespace platen::host::files {

void serve_files() {
  umask(S_IWGRP | S_IWOTH);
  Actions actions;
  for (const auto add :
       {add_export_actions, add_read_actions, add_save_actions, add_step_actions, add_tree_actions}) {
    add(actions);
  }
  answer_request([&](const std::string& name, const Object& arguments, const Streams& streams) {
    try {
      return actions.at(name)(arguments, streams);
    } catch (const std::filesystem::filesystem_error& failure) {
      errno = failure.code().value();
      throw failure_at(failure.path1());
    }
  });
}

}  // namespace platen::host::files
