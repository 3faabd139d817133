// What each assistant needs in order to reach Platen.
#include <fmt/format.h>

#include "base/process.h"
#include "cli/commands.h"
#include "cli/terminal.h"

namespace platen::cli {
namespace {

/// How the client reaches Platen: by starting `command`, or at `url`.
struct Way {
  std::string command;
  Strings arguments;
  std::string url;
  std::string name = "platen";  ///< Of the server, in the client.
};

struct Client {
  std::string name;
  std::string where;  ///< What to do with the text.
  std::string (*text)(const Way&);
};

Object server_entry(const Way& way, const char* token) {
  if (way.url.empty()) return {{"command", way.command}, {"args", array_of(way.arguments)}};
  return {{"url", way.url}, {"headers", Object{{"Authorization", fmt::format("Bearer {}", token)}}}};
}

std::string for_claude_code(const Way& way) {
  if (!way.url.empty()) {
    return fmt::format(
        "claude mcp add --transport http {} {} --header 'Authorization: Bearer ${{PLATEN_TOKEN}}'", way.name,
        shell_quoted(way.url));
  }
  std::string line = "claude mcp add " + way.name + " -- " + shell_quoted(way.command);
  for (const auto& word : way.arguments) line += " " + shell_quoted(word);
  return line;
}

std::string for_cursor(const Way& way) {
  return dump_indented(Object{{"mcpServers", Object{{way.name, server_entry(way, "${env:PLATEN_TOKEN}")}}}});
}

std::string for_claude_desktop(const Way& way) {
  if (!way.url.empty()) {
    throw Error(400, "Claude Desktop's configuration file takes only servers that it starts itself.",
                "Leave out --url.");
  }
  return for_cursor(way);
}

std::string for_vscode(const Way& way) {
  Object entry{{"type", way.url.empty() ? "stdio" : "http"}};
  assign(entry, server_entry(way, "${env:PLATEN_TOKEN}"));
  return dump_indented(Object{{"servers", Object{{way.name, entry}}}});
}

/// JSON's strings and lists are TOML's too.
std::string for_codex(const Way& way) {
  if (!way.url.empty()) {
    return fmt::format("[mcp_servers.{}]\nurl = {}\nbearer_token_env_var = \"PLATEN_TOKEN\"", way.name,
                       dump(Json(way.url)));
  }
  return fmt::format("[mcp_servers.{}]\ncommand = {}\nargs = {}", way.name, dump(Json(way.command)),
                     dump(array_of(way.arguments)));
}

const std::vector<Client>& all_clients() {
  static const std::vector<Client> clients{
      {"claude-code", "Run this in a terminal:", for_claude_code},
      {"claude-desktop",
       "Add this to claude_desktop_config.json (Settings > Developer > Edit Config):", for_claude_desktop},
      {"cursor", "Add this to ~/.cursor/mcp.json:", for_cursor},
      {"vscode", "Add this to .vscode/mcp.json:", for_vscode},
      {"codex", "Add this to ~/.codex/config.toml:", for_codex}};
  return clients;
}

Way over_http(const Arguments& arguments, const std::string& slug) {
  if (!arguments.access.empty() || !arguments.folders.empty()) {
    throw Error(400, "--access and --allow-folder are for stdio.",
                "Over HTTP the key sets the level: `platen key create NAME --access LEVEL`.");
  }
  const auto url =
      http::Url::parse(contains(arguments.url, "://") ? arguments.url : "http://" + arguments.url);
  if (!url) {
    throw Error(400, "--url is not an address.",
                "Give that of `platen serve`, such as http://127.0.0.1:7780.");
  }
  if (arguments.panel && !slug.empty()) {
    throw Error(400, "Over HTTP the key sets the panel's sites.",
                "Leave out --site, and give it to `platen key create`.");
  }
  if (arguments.panel) return {.url = url->origin() + "/mcp"};
  const std::string given = trim(url->origin() + url->path, "/");
  if (given.ends_with("/mcp") && slug.empty()) return {.url = given};
  const std::string base = given.ends_with("/mcp") ? url->origin() : given;
  return {.url = base + (slug.empty() ? "/wp-json/blu/mcp" : "/sites/" + slug + "/mcp")};
}

Way over_stdio(const App& app, const Arguments& arguments, const std::string& slug) {
  // A client starts it with neither this shell's PATH nor its environment.
  Way way{.command = std::filesystem::canonical("/proc/self/exe"),
          .arguments = {"--data", app.folder, "stdio", "--name", arguments.name}};
  const auto add = [&](const char* option, const std::string& value) {
    way.arguments.insert(way.arguments.end(), {option, value});
  };
  if (arguments.panel) way.arguments.emplace_back("--panel");
  if (!slug.empty()) add("--site", slug);
  if (!arguments.access.empty()) add("--access", name_of(access::parse_level(arguments.access)));
  for (const auto& folder : arguments.folders) add("--allow-folder", std::filesystem::canonical(folder));
  return way;
}

}  // namespace

const Strings& client_names() {
  static const Strings names = [] {
    Strings all;
    for (const auto& client : all_clients()) all.push_back(client.name);
    return all;
  }();
  return names;
}

int print_client_config(App& app, const Arguments& arguments) {
  const auto client = std::ranges::find(all_clients(), arguments.name, &Client::name);
  const std::string slug = arguments.site.empty() ? "" : app.sites.get(arguments.site).slug;
  Way way = arguments.url.empty() ? over_stdio(app, arguments, slug) : over_http(arguments, slug);
  if (arguments.panel) way.name = "platen-panel";
  const std::string text = client->text(way);
  if (!arguments.url.empty()) {
    say("The client reads its key from PLATEN_TOKEN. Make one with `platen key create NAME --access "
        "manage`.");
  }
  say(client->where);
  if (arguments.json) {
    print_json(try_parse_json(text).value_or(Object{{"text", text}}));
  } else {
    print(text);
  }
  return 0;
}

}  // namespace platen::cli
