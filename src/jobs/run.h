#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "base/stream.h"
#include "jobs/queue.h"

namespace platen::jobs {

/// One job, as the code that does it sees it.
class Run {
 public:
  static constexpr int max_output_lines = 1000;

  Run(Queue& queue, Job job, std::chrono::minutes limit);

  const Job& job() const { return job_; }
  const Json& parameter(std::string_view name) const { return at(job_.parameters, name); }

  /// Logs the step that comes next. Throws Interrupted if the job should stop, as this is a safe place.
  void step(const std::string& message);
  /// These hold no command's output, and never throw.
  void info(const std::string& message);
  void warn(const std::string& message);
  void fail(const std::string& message);
  /// Logs a failure that the job survives.
  void warn(const std::string& message, const Error& cause);
  /// Logs what a command prints, line by line, up to max_output_lines in all.
  Sink output(const std::string& level = "info");

  /// Puts a value in the job's `progress`, on the disk.
  void remember(std::string_view key, Json value);

  /// True once the job is cancelled, its time is up, or Platen is stopping.
  Cancelled cancelled();
  bool is_overdue() const { return std::chrono::steady_clock::now() > deadline_; }
  void interrupt() { interrupted_ = true; }
  /// Logs the last line of any output that did not end in a line break.
  void flush();

 private:
  void log(const Line& line);
  void log_output(const std::string& level, std::string_view text);

  Queue& queue_;
  Job job_;
  std::chrono::steady_clock::time_point deadline_;
  std::atomic<bool> interrupted_ = false;
  std::map<std::string, std::string> unfinished_lines_;  ///< By level.
  int output_lines_ = 0;
};

/// Does a job and returns its result, or throws. An Error's "output" and "result" are kept with the job.
using Work = std::function<Json(Run&)>;

/// A kind of job, declared once.
struct Type {
  std::string name;  ///< Such as "site.create". What comes before the dot is its category.
  std::string label;
  std::string description;
  Work work;
  /// Finishes or rolls back a job whose Platen was killed, or whose server was lost. Without it, such a job
  /// just fails.
  Work recover;
  /// Takes back what was stored with a job that is cancelled before it starts.
  std::function<void(const Job&)> withdraw;
  std::chrono::minutes limit{30};  ///< The parameter "timeoutMin" takes its place.
  bool heavy = false;              ///< Only a few of these run at once.
  bool withheld = false;           ///< Its summary, error, result and log are a command and its output.
  bool internal = false;           ///< Only Platen itself starts it.

  std::string category() const { return name.substr(0, name.find('.')); }
};

using Types = std::vector<Type>;

/// The Error of a job that a recovery could not finish.
Error stopped_midway(const std::string& consequence);

}  // namespace platen::jobs
