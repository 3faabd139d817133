// WP-CLI, shell lines and REST calls.
#include <fmt/format.h>

#include "base/pattern.h"
#include "base/process.h"
#include "hosting/backing_up.h"
#include "hosting/site_code.h"
#include "hosting/visit.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using namespace std::chrono_literals;

constexpr auto checkpoint_time = 15s;
constexpr auto rest_time = 45s;
constexpr std::size_t max_stdin_bytes = std::size_t{64} * 1024;

/// {checkpointBackupId}, if one had to be taken.
Object take_checkpoint(const Call& call) {
  const hosting::Platform& platform = call.platform();
  if (!call.flag("checkpoint") || hosting::has_recent_backup(platform, call.site())) return {};
  jobs::Order order = call.order("backup.create", "Checkpoint before a command", {{"type", "checkpoint"}});
  order.needs_full = true;
  const jobs::Job job =
      platform.jobs.wait(platform.jobs.add(order).id, {checkpoint_time, call.request().cancelled});
  if (!job.is_done()) throw jobs::conflict_with(job);
  if (job.status == jobs::Status::succeeded) return {{"checkpointBackupId", at(job.result, "backupId")}};
  throw Error(409,
              fmt::format("The command was not run, as the backup before it (job #{}) was not made. {}",
                          job.id, job.error),
              "To run it without one, pass checkpoint: false.");
}

Reply queue_command(const Call& call, const char* type, const std::string& summary, const Object& command) {
  const Object checkpoint = take_checkpoint(call);
  Reply reply = call.start_job(
      type, summary,
      {{"command", command}, {"stdin", call.text("stdin")}, {"timeoutMin", call.input("timeoutMin")}});
  assign(reply.body.as_object(), checkpoint);
  return reply;
}

/// People, and models, often begin with the program's name.
Strings without_wp(Strings words) {
  if (!words.empty() && words.front() == "wp") words.erase(words.begin());
  return words;
}

void refuse_godmode_wait(const Strings& words) {
  static const Pattern wait_option(R"(--wait(=0*[1-9].*)?)");
  Strings command;
  std::ranges::copy_if(words, std::back_inserter(command),
                       [](const auto& word) { return !word.starts_with('-'); });
  command.resize(3);
  const bool waits = command == Strings{"godmode", "chat", "wait"} ||
                     std::ranges::any_of(words, [](const auto& word) { return wait_option.matches(word); });
  if (command.front() != "godmode" || !waits) return;
  throw Error(400, "A godmode command that waits cannot be a job, as it would hold up the site.",
              "Wait with GET /api/sites/:slug/godmode/chats/:chatId?wait=40.");
}

Reply run_wp_cli(Call& call) {
  // A client that hangs up does not stop a command halfway.
  const Cancelled overdue = hosting::after(hosting::request_time);
  const Strings words = checked_wp_words(call.body(), call.flag("async"));
  if (call.flag("async")) {
    return queue_command(call, "wp.cli", "wp " + join(words, " "), hosting::wp_command(words));
  }
  const Object checkpoint = take_checkpoint(call);
  try {
    Object answer = hosting::run_in_site(call.platform(), call.site(), hosting::wp_command(words),
                                         source_of(call.text("stdin")), overdue)
                        .describe();
    assign(answer, checkpoint);
    return {.body = answer};
  } catch (const Interrupted&) {
    throw Error(504, fmt::format("The command was stopped after {} s.", hosting::request_time.count()),
                "Check what it did, and run it with async: true.");
  }
}

Reply show_help(Call& call) {
  // What comes before and after the page is the site's own output, which Read only may not see.
  static const Pattern page(R"((?m)^(NAME\n.*?)\n+GLOBAL PARAMETERS$)");
  const Strings words = without_wp(split(call.text("command"), " "));
  Strings help{"help"};
  help.insert(help.end(), words.begin(), words.end());
  Object command = hosting::wp_command(help);
  command["readOnly"] = true;
  const auto printed = hosting::run_in_site(call.platform(), call.site(), command, {},
                                            hosting::after(hosting::request_time, call.request().cancelled));

  const std::string name = join(words, " ");
  const auto text = page.find(valid_utf8(printed.output));
  if (!text && contains(printed.errors, "is not a registered")) {
    throw Error(404, fmt::format("WP-CLI has no command \"{}\" on this site.", name),
                "Leave command out to list them.");
  }
  if (!text) {
    throw Error(502, "WP-CLI gave no help.").with("stderr", Json(shorten(valid_utf8(printed.errors), 2000)));
  }
  Object answer{{"command", name}, {"help", *text}};
  if (name.starts_with("godmode")) {
    answer["panel"] = fmt::format(
        "Send and answer through POST /api/sites/{0}/wp/cli. Read and wait with GET "
        "/api/sites/{0}/godmode/chats/CHAT_ID?wait=40. wpl7_api_docs has the whole loop.",
        call.site().slug);
  }
  return {.body = answer};
}

Reply run_shell(Call& call) {
  return queue_command(call, "site.shell", call.text("command"), {{"shell", call.input("command")}});
}

Reply relay_rest(Call& call) {
  if (call.site().is_hosted()) {
    require_state(call.platform(), call.site(), call.input("method") == "GET" ? Needs::running : Needs::idle);
  }
  hosting::check_rest_call(call.body());
  if (call.flag("async")) {
    return call.start_job("wp.rest", call.text("method") + " " + call.text("route"), call.body());
  }
  return {.body = hosting::relay_rest(call.platform(), call.site(), call.body(), rest_time,
                                      call.request().cancelled)};
}

const std::string as_job = R"(
  "timeoutMin": {"type": "integer", "minimum": 1, "maximum": 60, "default": 10, "description": "Of the job."})";
const std::string optionally = R"(
  "async": {"type": "boolean", "default": false, "description": "Run it as a job."},)";
const std::string with_checkpoint = R"(
  "checkpoint": {"type": "boolean", "default": true,
                 "description": "Back up first, unless a backup is under 15 minutes old."},)";

const std::string cli_inputs = R"({
  "args": {"type": "array", "items": {"type": "string", "maxLength": 500}, "minItems": 1, "maxItems": 50,
           "description": "The words after wp. No shell reads them."},
  "stdin": {"type": "string", "description": "Up to 64 KiB, never logged."},)" +
                               with_checkpoint + optionally + as_job + "}";

const std::string shell_inputs = R"({
  "command": {"type": "string", "minLength": 1, "maxLength": 4000},)" +
                                 with_checkpoint + as_job + "}";

const std::string rest_inputs = R"({
  "method": {"type": "string", "enum": ["GET", "POST", "PUT", "PATCH", "DELETE"], "default": "GET"},
  "route": {"type": "string", "maxLength": 2000, "description": "What follows /wp-json/, with its query."},
  "body": {"description": "JSON, up to 64 KiB."},
  "auth": {"type": "object", "required": ["username", "applicationPassword"], "additionalProperties": false,
           "description": "Without it, the call is a visitor's.",
           "properties": {"username": {"type": "string"}, "applicationPassword": {"type": "string"}}},)" +
                                optionally + as_job + "}";

}  // namespace

Strings checked_wp_words(const Object& call, bool is_job) {
  Strings words = without_wp(texts_of(at(call, "args")));
  if (text_of(at(call, "stdin")).size() > max_stdin_bytes) {
    throw Error(400, "stdin is over 64 KiB.", "Save it as a file, and name that.");
  }
  if (is_job) refuse_godmode_wait(words);
  return words;
}

Declarations command_operations() {
  return {
      {.endpoint = "POST /api/sites/:slug/wp/cli",
       .summary = "Run a WP-CLI command, for up to 55 s or as a job.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::idle,
       .jobs = Jobs::if_async,
       .body = cli_inputs,
       .required = {"args"},
       .returns = "{stdout, stderr, exitCode, checkpointBackupId?}",
       .handler = run_wp_cli},
      {.endpoint = "GET /api/sites/:slug/wp/cli/help",
       .summary = "Read WP-CLI's help, for the commands of the site's plugins too.",
       .level = Level::read,
       .tool = Tool::get,
       .needs = Needs::running,
       .query =
           R"j({"command": {"type": "string", "maxLength": 200, "pattern": "^ *([A-Za-z0-9][\\w:-]*( +|$)){0,6}$",
                                 "description": "Up to six words, and no flags."}})j",
       .returns = "{command, help, panel?}",
       .per_minute = 60,
       .handler = show_help},
      {.endpoint = "POST /api/sites/:slug/shell",
       .summary = "Run a shell line as the site's user, in its folder. The job's log has the output.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .needs = Needs::running,
       .jobs = Jobs::always,
       .body = shell_inputs,
       .required = {"command"},
       .returns = "{job, checkpointBackupId?}",
       .handler = run_shell},
      {.endpoint = "POST /api/sites/:slug/wp/rest",
       .summary = "Call the site's WordPress REST API. Unlike the gateway's calls, these cannot be undone.",
       .level = Level::manage,
       .tool = Tool::dangerous,
       .jobs = Jobs::if_async,
       .body = rest_inputs,
       .required = {"route"},
       .returns = "{status, headers, body, truncated, …}",
       .handler = relay_rest},
  };
}

}  // namespace platen::panel
