// Reading the chats of the plugin WP Godmode, through its WP-CLI commands.
#include <fmt/format.h>

#include <future>
#include <ranges>

#include "hosting/site_code.h"
#include "panel/operations/all.h"

namespace platen::panel {
namespace {

using hosting::Printed;

constexpr std::chrono::seconds base_time{30};

/// Runs the command, unless the same one is running on this site: then that one answers both callers.
Printed run_shared(const Call& call, const Strings& words, std::chrono::seconds time) {
  static std::mutex mutex;
  static std::map<std::pair<std::int64_t, Strings>, std::shared_future<Printed>> running;
  const std::pair key(call.site().id, words);
  std::packaged_task<Printed()> task([&] {
    return hosting::run_in_site(call.platform(), call.site(), hosting::wp_command(words), {},
                                hosting::after(time));
  });

  std::unique_lock lock(mutex);
  const auto [entry, is_first] = running.try_emplace(key, task.get_future());
  const std::shared_future<Printed> result = entry->second;
  lock.unlock();
  if (is_first) {
    task();
    const std::scoped_lock again(mutex);
    running.erase(key);
  }
  return result.get();
}

Reply ask(const Call& call, Strings words) {
  words.insert(words.begin(), "godmode");
  const auto time =
      std::min(base_time + std::chrono::seconds(call.number("wait").value_or(0)), hosting::request_time);
  const Printed printed = run_shared(call, words, time);
  const Strings lines = split(printed.output, "\n");
  for (const auto& line : std::views::reverse(lines)) {
    const auto start = line.find(R"({"ok":)");
    if (start == std::string::npos) continue;
    if (auto answer = try_parse_json(line.substr(start))) return {.body = std::move(*answer)};
  }
  const Error failure = contains(printed.errors, "'godmode' is not a registered")
                            ? Error(409, "WP Godmode is not active on this site.", "Install and activate it.")
                            : Error(502, "WP Godmode gave no answer.");
  throw failure.with(printed.describe());
}

Reply list_chats(Call& call) {
  Strings words{"chat", "list"};
  if (!call.text("parent").empty()) words.push_back("--parent=" + lower(call.text("parent")));
  return ask(call, words);
}

Reply read_chat(Call& call) {
  const auto wait = call.number("wait").value();
  const auto after = call.number("after");
  const auto last = call.number("last");
  if (last && (after || wait > 0)) throw Error(400, "last goes with neither after nor wait.");
  if (call.flag("pending") && (after || last || wait > 0)) {
    throw Error(400, "pending goes with none of after, last and wait.");
  }

  Strings words{"chat", wait > 0 ? "wait" : "read", lower(call.text("chatId"))};
  if (wait > 0) words.push_back(fmt::format("--timeout={}", wait));
  if (after) words.push_back(fmt::format("--after={}", *after));
  if (last) words.push_back(fmt::format("--last={}", *last));
  if (call.flag("pending")) words.emplace_back("--pending");
  words.emplace_back("--max-chars=20000");
  return ask(call, words);
}

const std::string uuid =
    R"j({"type": "string", "pattern": "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"})j";

}  // namespace

Declarations godmode_operations() {
  return {
      {.endpoint = "GET /api/sites/:slug/godmode/chats",
       .summary = "List WP Godmode's chats, or those under a parent.",
       .level = Level::manage,
       .tool = Tool::get,
       .needs = Needs::running,
       .query = R"({"parent": )" + uuid + "}",
       .returns = "The plugin's {ok, …}",
       .handler = list_chats},
      {.endpoint = "GET /api/sites/:slug/godmode/agents",
       .summary = "List WP Godmode's agents. An agent's id is a chat's.",
       .level = Level::manage,
       .tool = Tool::get,
       .needs = Needs::running,
       .returns = "The plugin's {ok, …}",
       .handler = [](Call& call) { return ask(call, {"agent", "list"}); }},
      {.endpoint = "GET /api/sites/:slug/godmode/chats/:chatId",
       .summary = "Read a WP Godmode chat, or wait for it to move on.",
       .level = Level::manage,
       .tool = Tool::get,
       .needs = Needs::running,
       .parameters = R"({"chatId": )" + uuid + "}",
       .query = R"({
         "wait": {"type": "integer", "minimum": 0, "maximum": 40, "default": 0, "description": "Seconds."},
         "after": {"type": "integer", "minimum": -1, "description": "As the last answer gave it."},
         "last": {"type": "integer", "minimum": 1, "maximum": 50, "description": "Only so many turns. Goes alone."},
         "pending": {"type": "boolean", "description": "The cards that await an answer, in full. Goes alone."}
       })",
       .returns = "The plugin's {ok, state, …}",
       .handler = read_chat},
  };
}

}  // namespace platen::panel
