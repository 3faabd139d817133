// The commands that offer the tools: over HTTP, over stdio, and for one call.
#include <csignal>
#include <iostream>

#include "cli/commands.h"
#include "cli/front_door.h"
#include "cli/job_process.h"
#include "cli/switching.h"
#include "cli/terminal.h"
#include "gateway/ability.h"
#include "gateway/caller_tools.h"
#include "gateway/tools.h"
#include "hosting/schedules/schedules.h"
#include "hosting/upkeep.h"
#include "mcp/stdio_transport.h"
#include "panel/tools/seven_tools.h"

namespace platen::cli {
namespace {

gate::Caller caller_from(const App& app, const Arguments& arguments, const std::string& name) {
  const auto level = arguments.access.empty() ? access::Level::manage : access::parse_level(arguments.access);
  return app.local_caller(name, level, arguments.site, arguments.folders);
}

/// HOST:PORT, as the web server on this machine reaches a server with this address.
std::string local_address(const std::string& address) {
  const auto url = http::Url::parse(address).value();
  const std::string host = url.host == "0.0.0.0" ? "127.0.0.1" : url.host == "[::]" ? "[::1]" : url.host;
  return host + ":" + (url.port.empty() ? "80" : url.port);
}

Object parameters_from(const std::string& given) {
  const std::string text = text_or_input(given);
  const auto parameters = trim(text).empty() ? Object() : try_parse_json(text);
  if (!parameters || !parameters->is_object()) {
    throw Error(400, "The parameters are not a JSON object.",
                R"(Give them in straight quotes, such as '{"id": 5}'.)");
  }
  return parameters->get_object();
}

void serve_until_stopped(App& app, const Arguments& arguments) {
  app.platform.restart = [] { kill(getpid(), SIGTERM); };
  // The first to serve from a new store is on its first server.
  if (!app.servers.has_way_to(hosting::first_server) && !app.records.hosted().empty()) {
    throw Error(409, "This Platen is not on the first server, and has no way to it.",
                "On that one, give it its sshHost with PATCH /api/servers/1.");
  }
  if (!arguments.listen.empty()) app.settings.listen = arguments.listen;
  gateway::built_in_abilities();  // A broken declaration stops the start.
  FrontDoor door(app);

  // Blocked before any thread starts, so that only sigwait() sees them.
  sigset_t stop;
  sigemptyset(&stop);
  for (const int number : {SIGINT, SIGTERM}) sigaddset(&stop, number);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);

  const http::Server server(app.settings.listen, app.settings,
                            [&](const http::Request& request) { return door.handle(request); });
  const jobs::Runner runner = app.job_runner(jobs::Tenure::permanent);
  const auto tasks = [&app, upkeep = hosting::upkeep(app.platform, local_address(server.url()))] {
    auto all = hosting::scheduled_tasks(app.platform);
    std::ranges::move(upkeep(), std::back_inserter(all));
    return store::is_in_maintenance(app.database) ? std::vector<jobs::Task>() : all;
  };
  const jobs::Scheduler scheduler(app.database, tasks, [&] { return runner.is_in_charge(); });
  print("Listening on " + server.url());
  if (app.accounts.list().empty()) {
    say("For the dashboard there, make its first account: platen account create NAME");
  }
  int received = 0;
  sigwait(&stop, &received);
  // Calls under way are finished first, unless a second signal comes.
  pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
  app.queue.close();
}

}  // namespace

int serve(const std::filesystem::path& folder, const Arguments& arguments) {
  switch_release(folder);
  {
    App app(folder);
    serve_until_stopped(app, arguments);
  }
  switch_release(folder);
  return 0;
}

int serve_stdio(App& app, const Arguments& arguments) {
  std::ios::sync_with_stdio(false);
  const gate::Caller caller =
      caller_from(app, arguments, arguments.caller.empty() ? "stdio" : arguments.caller);
  if (arguments.panel) {
    panel::Api api(app.panel);
    const JobProcess job_process(app);
    mcp::serve_lines(std::cin, std::cout, panel::SevenTools(api, caller, "this machine"), app.settings);
  } else {
    mcp::serve_lines(std::cin, std::cout, *gateway::tools_for(app.services, caller), app.settings);
  }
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
