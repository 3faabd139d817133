#include "jobs/job.h"

namespace platen::jobs {

const Strings& status_names() {
  static const Strings names{"queued", "running", "succeeded", "failed", "canceled"};
  return names;
}

std::string name_of(Status status) {
  return status_names().at(static_cast<std::size_t>(status));
}

}  // namespace platen::jobs
