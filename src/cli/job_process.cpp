#include "cli/job_process.h"

#include <fmt/format.h>

#include "base/descriptor.h"
#include "base/process.h"
#include "cli/commands.h"
#include "cli/terminal.h"

namespace platen::cli {

JobProcess::JobProcess(const App& app)
    : input_(popen(fmt::format("exec /usr/bin/setsid {} --data {} run-jobs >/dev/null",
                               shell_quoted(own_program()), shell_quoted(app.folder))
                       .c_str(),
                   "we"),
             pclose) {
  if (!input_) throw system_failure("start the process that runs jobs");
}

int run_jobs(App& app, const Arguments& /*arguments*/) {
  const jobs::Runner runner = app.job_runner(jobs::Tenure::while_needed);
  text_or_input("-");  // Its input ends when the command does, however that happens.
  return 0;
}

}  // namespace platen::cli
