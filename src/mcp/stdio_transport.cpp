#include "mcp/stdio_transport.h"

#include <fmt/format.h>

#include <future>
#include <list>

#include "base/files.h"
#include "mcp/exchange.h"

namespace platen::mcp {
namespace {

/// The next line, of which only the first `limit` + 1 bytes are kept. Nothing at the end of the input.
std::optional<std::string> read_line(std::istream& input, std::size_t limit) {
  std::string line;
  for (int byte = input.rdbuf()->sbumpc(); byte != '\n'; byte = input.rdbuf()->sbumpc()) {
    if (byte == std::istream::traits_type::eof()) return line.empty() ? std::nullopt : std::optional(line);
    if (line.size() <= limit) line += static_cast<char>(byte);
  }
  return line;
}

}  // namespace

void serve_lines(std::istream& input, std::ostream& output, const Tools& tools, const Settings& settings) {
  const std::size_t limit = static_cast<std::size_t>(settings.request_megabytes) * megabyte;
  std::mutex output_mutex;
  const auto write = [&](const std::optional<Json>& message) {
    if (!message) return;
    const std::string text = dump(*message);
    const std::scoped_lock lock(output_mutex);
    output << text << '\n' << std::flush;
  };
  const auto run = [&](Exchange exchange) { write(std::move(exchange).run(tools, {.notify = write}).body); };

  InFlight in_flight;
  std::list<std::future<void>> running;
  while (const auto line = read_line(input, limit)) {
    if (line->size() > limit) {
      const auto why = fmt::format("Invalid Request: The message is over {} MB (limits.request_megabytes)",
                                   settings.request_megabytes);
      write(RpcError(413, Code::invalid_request, why).response(nullptr));
      continue;
    }
    if (line->find_first_not_of(" \t\r") == std::string::npos) continue;
    Exchange exchange(*line, in_flight, "");
    if (!exchange.uses_tools()) {
      run(std::move(exchange));
      continue;
    }
    running.remove_if(
        [](const auto& call) { return call.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    if (std::ssize(running) >= settings.connections) running.pop_front();  // Which waits for the oldest.
    running.push_back(std::async(std::launch::async, run, std::move(exchange)));
  }
}

}  // namespace platen::mcp
