// The commands that use the panel's API, and those that work on this machine's services.
#include <fmt/format.h>

#include <iostream>

#include "cli/commands.h"
#include "cli/job_process.h"
#include "cli/panel_calls.h"
#include "cli/terminal.h"
#include "host/actions.h"
#include "host/files/worker.h"
#include "panel/endpoint.h"
#include "panel/job_view.h"

namespace platen::cli {
namespace {

void write_out(std::string_view bytes) {
  if (!(std::cout << bytes << std::flush)) throw Error(500, "The output cannot be written.");
}

/// Throws the Error of a call that fails.
panel::Reply call_api(App& app, const gate::Caller& caller, const std::string& method,
                      const std::string& address, const std::string& body) {
  const auto mark = address.find('?');
  panel::Reply reply = panel::Api(app.panel).call(
      caller, {.method = method,
               .path = address.substr(0, mark),
               .query = panel::parse_query(mark == std::string::npos ? "" : address.substr(mark + 1)),
               .read_body = panel::body_from(body),
               .origin = "user",
               .begin_stream = [](const http::Response&) { return write_out; }});
  if (reply.status < 400) return reply;
  const Json& details = at(reply.body, "error", "details");
  throw Error(reply.status, text_of(at(reply.body, "error", "message")),
              details.is_null() ? "" : dump(details));
}

/// Hands a file to the host whole, so the limit of the API's uploads does not apply. Gives its id.
std::string upload(App& app, const std::filesystem::path& file) {
  const auto size = std::filesystem::file_size(file);
  if (size == 0) throw Error(400, fmt::format("{} is empty.", file.string()), "Export or download it again.");
  say(fmt::format("Reading {} ({} MB).", file.filename().string(), size / megabyte));
  std::string id = random_uuid();
  app.platform.on(hosting::first_server)
      .call("upload.append", {{"name", id}, {"offset", 0}, {"size", size}, {"length", size}},
            {.input = file_source(file)});
  return id;
}

}  // namespace

gate::Caller owner(const App& app, const Arguments& arguments) {
  gate::Caller caller = app.local_caller(
      "cli", arguments.access.empty() ? access::Level::full : access::parse_level(arguments.access),
      arguments.site);
  caller.is_owner = true;
  return caller;
}

bool follow(App& app, const gate::Caller& caller, Json& job) {
  const auto show = [](const Array& lines) {
    for (const Json& line : lines) say(text_of(at(line, "message")));
  };
  const jobs::Job queued = panel::job_for(app.panel, caller, at(job, "id").as_int64());
  const jobs::Job ended = panel::follow_job(app.panel, caller, queued, 0, {std::chrono::years(1)}, show);
  job = panel::describe_job(app.panel, caller, ended);
  return ended.status == jobs::Status::succeeded;
}

int call_panel(App& app, const Arguments& arguments) {
  const gate::Caller caller = owner(app, arguments);
  const JobProcess job_process(app);
  panel::Reply reply =
      call_api(app, caller, arguments.method, arguments.name, text_or_input(arguments.parameters));
  bool succeeded = true;
  if (arguments.wait && reply.body.is_object()) {
    Object& body = reply.body.get_object();
    if (Json* job = body.if_contains("job")) succeeded = follow(app, caller, *job);
    if (Json* jobs = body.if_contains("jobs")) {
      for (Json& job : jobs->as_array()) succeeded = follow(app, caller, job) && succeeded;
    }
  }
  if (reply.bytes) write_out(*reply.bytes);
  if (!reply.body.is_null()) print_json(reply.body);
  return succeeded ? 0 : 1;
}

int create_site(App& app, const Arguments& arguments) {
  Object wishes{{"slug", arguments.name},
                {"title", arguments.title.empty() ? arguments.name : arguments.title},
                {"adminUser", arguments.user.empty() ? "admin" : arguments.user},
                {"domains", array_of(arguments.domains)}};
  if (arguments.server) wishes["serverId"] = *arguments.server;
  if (!arguments.email.empty()) {
    wishes["adminEmail"] = arguments.email;
  } else if (is_blank(app.preferences.get("defaultAdminEmail"))) {
    throw Error(400, "WordPress needs an e-mail address for its administrator.",
                "Give one with --admin-email.");
  }
  const gate::Caller caller = owner(app, arguments);
  const JobProcess job_process(app);
  Json job = at(call_api(app, caller, "POST", "/api/sites", dump(wishes)).body, "job");
  if (!follow(app, caller, job)) throw Error(500, "The site was not made. " + text_of(at(job, "error")));

  const Object made{{"slug", arguments.name},
                    {"url", at(job, "result", "url")},
                    {"adminUser", at(wishes, "adminUser")},
                    {"adminPassword", at(job, "result", "adminPassword")}};
  if (arguments.json) {
    print_json(made);
  } else {
    print_table(
        {{"ADDRESS", "USER", "PASSWORD"},
         {text_of(at(made, "url")), text_of(at(made, "adminUser")), text_of(at(made, "adminPassword"))}});
    say("The site serves from now on. Keep `platen serve` running for its cron and nightly backups.");
  }
  return 0;
}

int import_site(App& app, const Arguments& arguments) {
  const std::string stem =
      split(std::filesystem::path(arguments.name).filename().string() + ".site", ".").front();
  Object wishes{{"slug", arguments.slug.empty() ? trim(slugify(stem).substr(0, 32), "-") : arguments.slug}};
  if (arguments.slug.empty() && text_of(wishes["slug"]).size() < 3) {
    throw Error(400, "The archive's name gives no slug.", "Give one with --name.");
  }
  if (!arguments.php.empty()) wishes["phpVersion"] = arguments.php;
  const std::shared_ptr<void> discard(nullptr, [&](void*) {
    try {
      app.platform.on(hosting::first_server)
          .call("upload.discard", {{"names", Array{at(wishes, "archive"), at(wishes, "dump")}}});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): housekeeping removes them.
    }
  });
  wishes["archive"] = upload(app, arguments.name);
  if (!arguments.dump.empty()) wishes["dump"] = upload(app, arguments.dump);

  const gate::Caller caller = owner(app, arguments);
  const JobProcess job_process(app);
  Json job = at(call_api(app, caller, "POST", "/api/sites/import", dump(wishes)).body, "job");
  if (!follow(app, caller, job)) throw Error(500, "The site was not imported. " + text_of(at(job, "error")));
  Object made{{"slug", wishes["slug"]}};
  assign(made, members_of(at(job, "result")));
  if (arguments.json) {
    print_json(made);
  } else {
    print_table({{"SITE", "ADDRESS", "USER", "PASSWORD"},
                 {text_of(made["slug"]), text_of(made["url"]), text_of(made["visitorUser"]),
                  text_of(made["visitorPassword"])}});
    say("It is a staging copy, which sends no mail and makes no outside request until it goes live.");
  }
  return 0;
}

int stop_services(App& app, const Arguments& /*arguments*/) {
  app.servers.own_host().call("services.down");
  say("The hosted sites and their services are stopped. `platen serve` starts them again.");
  return 0;
}

int answer_as_host(const std::filesystem::path& data_folder, const Arguments& arguments) {
  if (arguments.files) {
    host::files::serve_files();
  } else {
    const Settings settings = load_settings(data_folder / "platen.toml");
    make_private_folder(data_folder);
    const host::Machine machine{data_folder / "hosting", settings};
    if (arguments.name.empty()) {
      host::answer_request(std::bind_front(host::act, machine));
    } else {
      host::act(machine, arguments.name, {}, {});
    }
  }
  return 0;
}

}  // namespace platen::cli
