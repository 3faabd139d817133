#include "host/access_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace platen::host {
namespace {

/// Past the year 2200.
constexpr double most_seconds = 1e10;

std::optional<std::int64_t> scaled(const Json& seconds, double factor) {
  if (!seconds.is_number() || !std::isfinite(seconds.to_number<double>())) return std::nullopt;
  return static_cast<std::int64_t>(std::clamp(seconds.to_number<double>(), 0.0, most_seconds) * factor);
}

}  // namespace

Path access_log(const Machine& machine, const std::string& slug) {
  return machine.logs() / "access" / slug / "access.log";
}

std::string LoggedRequest::summary() const {
  return replace_all(fmt::format("{} {} {} {} {} {}B {}ms", format_time(time), address, method, uri, status,
                                 bytes, microseconds / 1000),
                     "\n", " ");
}

std::optional<LoggedRequest> read_access_line(std::string_view line) {
  const Json entry = try_parse_json(line).value_or(nullptr);
  const auto time = scaled(at(entry, "ts"), 1e3);
  const auto microseconds = scaled(at(entry, "duration"), 1e6);
  if (!time || !microseconds) return std::nullopt;
  const Json& request = at(entry, "request");
  return LoggedRequest{.time = *time,
                       .microseconds = *microseconds,
                       .address = text_of(at(request, "remote_ip")),
                       .method = text_of(at(request, "method")),
                       .uri = text_of(at(request, "uri")),
                       .status = integer_of(at(entry, "status")).value_or(0),
                       .bytes = integer_of(at(entry, "size")).value_or(0),
                       .note = text_of(at(entry, "user_id"))};
}

}  // namespace platen::host
