#include "jobs/run.h"

#include <fmt/format.h>

#include "base/log.h"
#include "base/process.h"

namespace platen::jobs {
namespace {

constexpr std::size_t longest_line = 4000;

}  // namespace

Run::Run(Queue& queue, Job job, std::chrono::minutes limit)
    : queue_(queue), job_(std::move(job)), deadline_(std::chrono::steady_clock::now() + limit) {}

void Run::step(const std::string& message) {
  if (cancelled()()) throw Interrupted();
  info(message);
}

void Run::info(const std::string& message) {
  log({.message = message});
}

void Run::warn(const std::string& message) {
  log({.level = "warn", .message = message});
}

void Run::warn(const std::string& message, const Error& cause) {
  warn(message + " " + cause.sentences());
  for (const auto& line : split(text_of(at(cause.details(), "output")), "\n")) log_output("warn", line);
}

void Run::fail(const std::string& message) {
  log({.level = "error", .message = message});
}

Sink Run::output(const std::string& level) {
  return [this, level](std::string_view piece) {
    std::string& line = unfinished_lines_[level];
    for (const char byte : piece) {
      if (byte == '\n') {
        log_output(level, std::exchange(line, {}));
      } else if (line.size() <= longest_line) {
        line += byte;
      }
    }
  };
}

void Run::flush() {
  for (auto& [level, line] : unfinished_lines_) {
    if (!line.empty()) log_output(level, std::exchange(line, {}));
  }
}

void Run::remember(std::string_view key, Json value) {
  Job next = job_;
  next.progress[key] = std::move(value);
  queue_.save_progress(next);
  job_.progress = std::move(next.progress);
}

Cancelled Run::cancelled() {
  return [this] { return interrupted_ || is_overdue(); };
}

void Run::log(const Line& line) {
  try {
    queue_.log(job_.id, line);
  } catch (const Error& error) {
    log_warning(fmt::format("Job {} cannot write its log. {}", job_.id, error.sentences()));
  }
}

void Run::log_output(const std::string& level, std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  if (output_lines_ < max_output_lines) {
    log({.level = level, .message = shorten(valid_utf8(std::string(text)), longest_line), .is_output = true});
  } else if (output_lines_ == max_output_lines) {
    warn(fmt::format("The output is over {} lines, and the rest is left out.", max_output_lines));
  }
  output_lines_ = std::min(output_lines_, max_output_lines) + 1;
}

Error stopped_midway(const std::string& consequence) {
  return Error(500, "Platen stopped while this job was running.", consequence).with("stoppedMidway", true);
}

}  // namespace platen::jobs
