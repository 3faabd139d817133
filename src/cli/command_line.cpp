#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <sys/stat.h>

#include <csignal>

#include "base/version.h"
#include "cli/commands.h"
#include "cli/manual.h"
#include "cli/terminal.h"

namespace platen::cli {
namespace {

class CommandLine {
 public:
  CommandLine() : root_("Platen lets AI assistants run WordPress safely, over MCP.", "platen") {
    root_.fallthrough()->require_subcommand(1);
    root_.set_version_flag("--version", "platen " + version());
    root_.add_option("--data", given_.data, "Where everything is stored (default: ~/.local/share/platen)")
        ->envname("PLATEN_DATA")
        ->type_name("DIR");
    root_.add_flag("--json", given_.json, "Print results as JSON");
    root_.footer("To begin:\n  platen site connect example.com\n  platen client-config claude-code");
    add_site_commands();
    add_gateway_commands();
    add_key_commands();
    add_account_commands();
    add_panel_commands();
    add_change_commands();
    add_help_commands();
    refuse_empty_values(root_);
  }

  int run(int count, char** words) {
    try {
      root_.parse(count, words);
      return chosen_();
    } catch (const CLI::ParseError& error) {
      return error.get_exit_code() == 0 ? root_.exit(error) : report_usage(error);
    } catch (const Error& error) {
      report(error);
    } catch (const std::exception& fault) {
      report(Error(500, fault.what()));
    }
    return 1;
  }

 private:
  using Command = int (*)(App&, const Arguments&);
  using FolderCommand = int (*)(const std::filesystem::path&, const Arguments&);

  std::filesystem::path data_folder() const {
    return given_.data.empty() ? default_data_folder() : std::filesystem::path(given_.data);
  }

  CLI::App& add(CLI::App& parent, const std::string& name, const std::string& summary,
                const Strings& examples, std::function<int()> action) {
    CLI::App& added = *parent.add_subcommand(name, summary);
    added.footer("Examples:\n  " + join(examples, "\n  "));
    added.preparse_callback([this, chosen = std::move(action)](std::size_t) { chosen_ = chosen; });
    return added;
  }

  CLI::App& add(CLI::App& parent, const std::string& name, const std::string& summary,
                const Strings& examples, Command command) {
    return add(parent, name, summary, examples, [this, command] {
      App app(data_folder());
      return command(app, given_);
    });
  }

  CLI::App& add(CLI::App& parent, const std::string& name, const std::string& summary,
                const Strings& examples, FolderCommand command) {
    return add(parent, name, summary, examples, [this, command] { return command(data_folder(), given_); });
  }

  CLI::App& group(const std::string& name, const std::string& summary) {
    return *root_.add_subcommand(name, summary)
                ->require_subcommand(1)
                ->footer("Each subcommand's --help has examples.");
  }

  void add_site_option(CLI::App& command, const std::string& meaning) {
    command.add_option("--site", given_.site, meaning)->type_name("SLUG");
  }

  void add_access_option(CLI::App& command, const std::string& preset) {
    command.add_option("--access", given_.access, "read, manage or full (default: " + preset + ")")
        ->type_name("LEVEL");
  }

  void add_local_options(CLI::App& command) {
    add_site_option(command, "Reach only this site");
    add_access_option(command, "manage");
    command.add_option("--allow-folder", given_.folders, "Let files in this folder be uploaded")
        ->check(CLI::ExistingDirectory)
        ->allow_extra_args(false);
  }

  void add_site_commands() {
    auto& site = group("site", "Connect WordPress sites, or host new ones");
    auto& create =
        add(site, "create", "Host a new site",
            {"platen site create shop --admin-email ana@example.com",
             R"(platen site create shop --title "Tide Shop" --admin-user ana --domain shop.example.com)"},
            create_site);
    create.add_option("SLUG", given_.name, "Its permanent name")->required();
    create.add_option("--title", given_.title, "Its title (default: the slug)");
    create
        .add_option("--server", given_.server, "The id of its server (default: the panel's defaultServerId)")
        ->type_name("ID");
    create.add_option("--admin-user", given_.user, "Its administrator (default: admin)")->type_name("NAME");
    create.add_option("--admin-email", given_.email,
                      "Their address (default: the panel's defaultAdminEmail)");
    create.add_option("--domain", given_.domains, "A name that it answers to; may be repeated")
        ->allow_extra_args(false);
    auto& imported =
        add(site, "import", "Host a staging copy of another host's export",
            {"platen site import shop.zip shop.sql.gz", "platen site import backup.tar.gz --name shop"},
            import_site);
    imported.add_option("ARCHIVE", given_.name, "Its files, as a zip or a tar")
        ->required()
        ->check(CLI::ExistingFile);
    imported.add_option("DUMP", given_.dump, "Its SQL, compressed or not, unless the archive holds that")
        ->check(CLI::ExistingFile);
    imported.add_option("--name", given_.slug, "Its permanent name (default: the archive's)")
        ->type_name("SLUG");
    imported.add_option("--php", given_.php, "Its version of PHP (default: that of new sites)")
        ->type_name("VERSION");

    auto& connect =
        add(site, "connect", "Check a site and store its credential",
            {"platen site connect example.com", "platen site connect example.com --user maria --name shop"},
            connect_site);
    connect.add_option("URL", given_.name, "The site's address")->required();
    connect
        .add_option("--user", given_.user,
                    "Ask for this user's Application Password, in place of WordPress's approval page")
        ->type_name("NAME");
    connect.add_option("--name", given_.site, "What to call the site")->type_name("SLUG");
    connect.add_option("--user-agent", given_.user_agent,
                       "The User-Agent to send, for a firewall that needs one");
    connect.add_flag("--allow-http", given_.allow_http, "Accept plain http beyond this machine");
    add(site, "list", "List the sites", {"platen site list"}, list_sites);
    add(site, "disconnect", "Forget a site's credential", {"platen site disconnect shop"}, disconnect_site)
        .add_option("SLUG", given_.name, "The site")
        ->required();
  }

  void add_gateway_commands() {
    auto& config =
        add(root_, "client-config", "Print the set-up for an assistant",
            {"platen client-config claude-code", "platen client-config cursor --url http://127.0.0.1:7780"},
            print_client_config);
    config.add_option("NAME", given_.name, "The assistant")
        ->required()
        ->transform(CLI::IsMember(client_names(), CLI::ignore_case));
    add_local_options(config);
    config.add_flag("--panel", given_.panel, "For the panel's seven tools, in place of the gateway's three");
    config.add_option("--url", given_.url, "Use the `platen serve` at this address, in place of stdio");

    auto& stdio = add(root_, "stdio", "Serve MCP on standard input and output",
                      {"platen stdio --site shop --access read", "platen stdio --panel"}, serve_stdio);
    stdio.add_flag("--panel", given_.panel, "Offer the panel's seven tools, in place of the gateway's three");
    add_local_options(stdio);
    stdio.add_option("--name", given_.caller, "Who the journal says made its changes (default: stdio)");

    add(root_, "serve", "Serve MCP and the panel over HTTP, and look after hosted sites",
        {"platen serve", "platen serve --listen 127.0.0.1:8080"}, serve)
        .add_option("--listen", given_.listen, "Where to listen (default: 127.0.0.1:7780)")
        ->type_name("HOST:PORT");

    auto& call = add(
        root_, "call", "Run one ability, and print its answer",
        {R"(platen call blu-posts-search '{"search": "tides"}')", "platen call blu-add-user - < user.json"},
        call_ability);
    call.add_option("ABILITY", given_.name, "An ability, or blu-list-abilities or blu-get-ability-schema")
        ->required();
    call.add_option("JSON", given_.parameters, "Its parameters, or - to read them from standard input");
    add_local_options(call);
  }

  void add_panel_commands() {
    auto& api = add(root_, "api", "Call the panel's REST API, and print its answer",
                    {"platen api GET /api/sites",
                     R"(platen api POST /api/sites/shop/backups '{"note": "Before the sale"}' --wait)"},
                    call_panel);
    api.add_option("METHOD", given_.method, "The method")
        ->required()
        ->transform(CLI::IsMember(Strings{"GET", "POST", "PUT", "PATCH", "DELETE"}, CLI::ignore_case));
    api.add_option("PATH", given_.name, "The path, with any query")->required();
    api.add_option("BODY", given_.parameters,
                   "JSON or a file's bytes, or - to read them from standard input");
    api.add_flag("--wait", given_.wait, "Show the log of the job that it starts, and end as that does");
    add_site_option(api, "Reach only this site");
    add_access_option(api, "full");

    add(root_, "down", "Stop the hosted sites, with their database and web server", {"platen down"},
        stop_services);

    auto& recovery =
        *root_
             .add_subcommand(
                 "recover", "Bring a panel and its sites back from off-site backups, in an empty data folder")
             ->footer(
                 "It asks for the destination's passphrase.\n\nExamples:\n  platen recover destination.json");
    recovery.add_option("FILE", given_.name, "The destination as JSON: its provider, config and secrets")
        ->required();
    recovery.callback([this] { chosen_ = [this] { return recover(data_folder(), given_); }; });

    add(group("database", "Choose where the store is"), "move",
        "Move the store to the PostgreSQL that database.url names",
        {"platen database move", "platen database move --back"}, move_database)
        .add_flag("--back", given_.back, "From there to the data folder");

    // Platen runs these two itself, so no help lists them.
    add(root_, "run-jobs", "", {}, run_jobs).group("");
    auto& host = *root_.add_subcommand("host")->group("");
    host.add_flag("--files", given_.files);
    host.add_option("--run", given_.name);
    host.callback(
        [this] { chosen_ = [this] { return answer_as_host(given_.files ? "" : data_folder(), given_); }; });
  }

  void add_key_commands() {
    auto& key = group("key", "Give out and take back access over HTTP");
    auto& create = add(
        key, "create", "Make a key, and print its token once",
        {"platen key create analyst", "platen key create writer --access manage --site shop --expires 30d"},
        create_key);
    create.add_option("NAME", given_.name, "Who gets it")->required();
    add_access_option(create, "read");
    create.add_option("--site", given_.sites, "Reach only this site; may be repeated")
        ->type_name("SLUG")
        ->allow_extra_args(false)
        ->delimiter(',');
    create.add_option("--expires", given_.expires, "A length of time such as 30d, or a date")
        ->type_name("WHEN");
    create.add_flag("--ask-first", given_.asks_first,
                    "Hold calls that destroy or grant access for approval in the dashboard");
    add(key, "list", "List the keys", {"platen key list"}, list_keys);
    add(key, "revoke", "End a key at once", {"platen key revoke writer"}, revoke_key)
        .add_option("NAME", given_.name, "The key")
        ->required();
  }

  void add_account_commands() {
    auto& account = group("account", "Let people into the dashboard");
    add(account, "create", "Make an account, and print a link to choose its password. The first is the owner",
        {"platen account create ana"}, create_account)
        .add_option("NAME", given_.name, "Its user name")
        ->required();
    add(account, "list", "List the accounts", {"platen account list"}, list_accounts);
    auto& reset = add(account, "reset", "Print a link to choose a new password", {"platen account reset ana"},
                      reset_account);
    reset.add_option("NAME", given_.name, "The account")->required();
    reset.add_flag("--second-factor", given_.second_factor, "Also switch its second factor off");
  }

  void add_change_filters(CLI::App& command) {
    add_site_option(command, "Only on this site");
    command.add_option("--since", given_.since, "From this time on, such as 2h or 2026-01-31T09:30Z")
        ->type_name("WHEN");
    command.add_option("--by", given_.by, "Only those that this key, assistant or user made")
        ->type_name("NAME");
  }

  void add_change_commands() {
    auto& changes = add(root_, "changes", "List what has been written, newest first",
                        {"platen changes --since 2h --by writer", "platen changes show 12"}, list_changes);
    changes.require_subcommand(0, 1);
    add_change_filters(changes);
    changes.add_option("--limit", given_.limit, "How many to list (default: 20)")->check(CLI::PositiveNumber);
    add(changes, "show", "Show one change with its diff", {"platen changes show 12"}, show_change)
        .add_option("ID", given_.changes, "The change")
        ->required()
        ->expected(1);

    auto& undo = add(root_, "undo", "Take changes back, newest first",
                     {"platen undo 12", "platen undo --since 2h --by writer --dry-run"}, undo_changes);
    add_change_filters(undo);
    undo.add_option("ID", given_.changes, "The changes")->excludes("--since")->excludes("--by");
    undo.add_flag("--force", given_.force, "Overwrite later edits of the same fields");
    undo.add_flag("--dry-run", given_.dry_run, "Show what would be written");
  }

  void add_help_commands() {
    add(root_, "doctor", "Say what is wrong with a site or this machine, and how to fix it",
        {"platen doctor", "platen doctor shop", "platen doctor example.com"}, doctor)
        .add_option("SLUG", given_.name, "A connected site, or the address of any site");
    auto& reference =
        *root_
             .add_subcommand("reference",
                             "Print a page of the reference, the man page, or a shell's completion")
             ->footer("Examples:\n  platen reference abilities");
    reference.add_option("PAGE", given_.name, "The page")
        ->required()
        ->check(CLI::IsMember(Strings{"abilities", "api", "settings", "man", "bash", "fish", "zsh"}));
    reference.callback([this] {
      chosen_ = [this] {
        return contains({"abilities", "api", "settings"}, given_.name)
                   ? print_reference(given_)
                   : print_manual(describe(root_), given_.name);
      };
    });
  }

  static Usage describe(const CLI::App& command) {
    Usage usage{command.get_name(), command.get_description(), command.get_footer()};
    for (const CLI::Option* option : command.get_options()) {
      const bool is_named = option->nonpositional();
      usage.options.push_back({is_named ? "--" + option->get_lnames().at(0) : option->get_name(),
                               option->get_description(), is_named && option->get_expected_min() > 0});
    }
    for (const CLI::App* inner : command.get_subcommands({})) {
      if (!inner->get_group().empty()) usage.commands.push_back(describe(*inner));
    }
    return usage;
  }

  /// An unset variable in a script must not turn `--access "$LEVEL"` into the default.
  static void refuse_empty_values(CLI::App& command) {
    for (CLI::Option* option : command.get_options()) {
      if (!option->nonpositional() || option->get_expected_min() == 0 || option->check_lname("user-agent")) {
        continue;
      }
      option->check(
          [](const std::string& value) { return std::string(trim(value).empty() ? "it is empty" : ""); });
    }
    for (CLI::App* inner : command.get_subcommands({})) refuse_empty_values(*inner);
  }

  int report_usage(const CLI::ParseError& error) const {
    const CLI::App* command = &root_;
    while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
    Strings names;
    for (const CLI::App* inner : command->get_subcommands({})) names.push_back(inner->get_name());
    const Strings unread = root_.remaining(true);
    if (names.empty() || unread.empty() || unread.front().starts_with('-')) {
      root_.exit(error);
    } else {
      const Strings near = nearest(unread.front(), names, 1);
      say("platen: \"" + unread.front() + "\" is not a command. " +
          (near.empty() ? "See --help." : "Did you mean " + near.front() + "?"));
    }
    return 2;
  }

  void report(const Error& error) const {
    say(std::string("platen: ") + error.what() + (error.hint().empty() ? "" : "\n" + error.hint()));
    if (given_.json) print_json(Object{{"error", Object{{"message", error.what()}, {"hint", error.hint()}}}});
  }

  CLI::App root_;
  Arguments given_;
  std::function<int()> chosen_;
};

}  // namespace

int run(int count, char** words) {
  umask(S_IRWXG | S_IRWXO);
  // A client that goes away must not stop a write that is under way.
  std::signal(SIGPIPE, SIG_IGN);
  return CommandLine().run(count, words);
}

}  // namespace platen::cli
