#include "base/log.h"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

namespace platen {
namespace {

spdlog::logger& logger() {
  static const auto instance = spdlog::stderr_color_mt("platen");
  return *instance;
}

}  // namespace

void log_warning(std::string_view message) {
  logger().warn(message);
}

void log_error(std::string_view message) {
  logger().error(message);
}

}  // namespace platen
