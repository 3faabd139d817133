// The commands that offer the gateway: over HTTP, over stdio, and for one call.
#include <csignal>
#include <iostream>
#include <sstream>

#include "base/version.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "gateway/ability.h"
#include "gateway/caller_tools.h"
#include "gateway/endpoint.h"
#include "gateway/tools.h"
#include "mcp/stdio_transport.h"

namespace platen::cli {
namespace {

gate::Caller caller_from(const App& app, const Arguments& arguments, const std::string& name) {
  const auto level = arguments.access.empty() ? access::Level::manage : access::parse_level(arguments.access);
  return app.local_caller(name, level, arguments.site, arguments.folders);
}

http::Response answer_other_path(const http::Request& request) {
  if (request.path == "/api/health") {
    return http::json_response(200, Object{{"status", "ok"}, {"version", version()}});
  }
  return http::json_response(
      404, Object{{"error", Object{{"code", "not_found"},
                                   {"message", "The gateway is at /wp-json/blu/mcp and /sites/SLUG/mcp."}}}});
}

Object parameters_from(const std::string& given) {
  std::ostringstream piped;
  if (given == "-") piped << std::cin.rdbuf();
  const std::string text = given == "-" ? piped.str() : given;
  const auto parameters = trim(text).empty() ? Object() : try_parse_json(text);
  if (!parameters || !parameters->is_object()) {
    throw Error(400, "The parameters are not a JSON object.",
                R"(Give them in straight quotes, such as '{"id": 5}'.)");
  }
  return parameters->get_object();
}

}  // namespace

int serve(App& app, const Arguments& arguments) {
  if (!arguments.listen.empty()) app.settings.listen = arguments.listen;
  gateway::built_in_abilities();  // A broken declaration stops the start.
  gate::Authenticator authenticator(app.services);
  gateway::Endpoint endpoint(app.services, authenticator, app.database);

  // Blocked before any thread starts, so that only sigwait() sees them.
  sigset_t stop;
  sigemptyset(&stop);
  for (const int number : {SIGINT, SIGTERM}) sigaddset(&stop, number);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);

  const http::Server server(app.settings.listen, app.settings, [&](const http::Request& request) {
    auto response = endpoint.handle(request);
    return response ? std::move(*response) : answer_other_path(request);
  });
  print("Listening on " + server.url());
  int received = 0;
  sigwait(&stop, &received);
  // Calls under way are finished first, unless a second signal comes.
  pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
  return 0;
}

int serve_stdio(App& app, const Arguments& arguments) {
  std::ios::sync_with_stdio(false);
  const auto tools = gateway::tools_for(
      app.services, caller_from(app, arguments, arguments.caller.empty() ? "stdio" : arguments.caller));
  mcp::serve_lines(std::cin, std::cout, *tools, app.settings);
  return 0;
}

int call_ability(App& app, const Arguments& arguments) {
  const auto tools = gateway::three_tools(app.services, caller_from(app, arguments, "cli"));
  const Object parameters = parameters_from(arguments.parameters);
  auto result = tools->call(replace_all(arguments.name, "/", "-"), parameters, {});
  if (!result) {
    result =
        tools->call("blu-call-ability", {{"ability_name", arguments.name}, {"parameters", parameters}}, {});
  }

  const Json& first = at(*result, "content").at(0);
  const bool failed = is_true(at(*result, "isError"));
  if (failed && !result->contains("structuredContent")) throw Error(400, text_of(at(first, "text")));
  print_json(result->contains("structuredContent") ? at(*result, "structuredContent") : first);
  return failed ? 1 : 0;
}

}  // namespace platen::cli
