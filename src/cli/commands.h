// The commands. Each returns the exit code, or throws an Error.
#pragma once

#include <optional>
#include <string>

#include "cli/app.h"

namespace platen::cli {

/// What the command line said. Each command reads its own part.
struct Arguments {
  std::string data;
  bool json = false;

  std::string name;  ///< Of the command's subject: an address, slug, key, path, ability, client or page.
  std::string site;
  std::string access;
  std::string caller;
  Strings folders;

  std::string listen;
  std::string url;
  std::string parameters;
  std::string method;
  bool wait = false;
  bool panel = false;
  bool files = false;
  bool back = false;

  std::string user;
  std::optional<std::string> user_agent;
  bool allow_http = false;
  std::string title;
  std::string email;
  Strings domains;
  std::string slug;
  std::string dump;
  std::string php;
  std::optional<std::int64_t> server;

  Strings sites;
  std::string expires;
  bool asks_first = false;
  bool second_factor = false;

  std::vector<std::int64_t> changes;
  std::string since;
  std::string by;
  std::int64_t limit = 20;
  bool force = false;
  bool dry_run = false;
};

/// These two may replace the store, so they open it themselves.
int serve(const std::filesystem::path& folder, const Arguments& arguments);
int move_database(const std::filesystem::path& folder, const Arguments& arguments);
int serve_stdio(App& app, const Arguments& arguments);
int call_ability(App& app, const Arguments& arguments);

int call_panel(App& app, const Arguments& arguments);
int create_site(App& app, const Arguments& arguments);
int import_site(App& app, const Arguments& arguments);
/// It replaces the store, so it opens that itself.
int recover(const std::filesystem::path& folder, const Arguments& arguments);
int stop_services(App& app, const Arguments& arguments);
/// The other end of a JobProcess.
int run_jobs(App& app, const Arguments& arguments);
/// The other end of a host::Host. It opens no store.
int answer_as_host(const std::filesystem::path& data_folder, const Arguments& arguments);

int connect_site(App& app, const Arguments& arguments);
int list_sites(App& app, const Arguments& arguments);
int disconnect_site(App& app, const Arguments& arguments);

int create_key(App& app, const Arguments& arguments);
int list_keys(App& app, const Arguments& arguments);
int revoke_key(App& app, const Arguments& arguments);

int create_account(App& app, const Arguments& arguments);
int reset_account(App& app, const Arguments& arguments);
int list_accounts(App& app, const Arguments& arguments);

int list_changes(App& app, const Arguments& arguments);
int show_change(App& app, const Arguments& arguments);
int undo_changes(App& app, const Arguments& arguments);

int print_client_config(App& app, const Arguments& arguments);
int doctor(App& app, const Arguments& arguments);
int print_reference(const Arguments& arguments);

/// The clients that print_client_config() knows.
const Strings& client_names();

}  // namespace platen::cli
